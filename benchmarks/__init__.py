"""Times penreg beside its peers. README.md explains how to run it and how to add a suite."""
