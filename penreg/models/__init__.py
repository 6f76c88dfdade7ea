"""Each method's model class, its results and its one-call function."""
