"""Plain data types, errors and R's random generator."""
