"""Each file here is a suite, and is found by itself."""
