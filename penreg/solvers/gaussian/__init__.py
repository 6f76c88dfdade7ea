"""The exact elastic-net path for least squares on dense data."""
