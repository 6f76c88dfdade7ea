"""The best subsets of columns, by exhaustive and greedy searches."""
