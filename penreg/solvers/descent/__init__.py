"""The elastic-net path with glmnet's digits, by cyclic coordinate descent."""
