"""Summary tables and plots, made from plain tables."""
