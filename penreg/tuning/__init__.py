"""Folds, cross-validation and the criteria for choosing a model."""
