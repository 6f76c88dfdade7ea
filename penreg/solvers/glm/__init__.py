"""The exact elastic-net path for classes, counts and sparse data, by Newton's method."""
