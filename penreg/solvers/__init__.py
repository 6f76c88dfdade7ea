"""Arrays in, a path out."""
