"""Seeded synthetic data for every suite."""

import numpy as np
import pandas as pd
from scipy import signal, sparse


def predictors(n, p, rho=0.5, *, chain=False, seed=0):
    """Column-major normal columns, all correlated `rho`; or, in a `chain`, rho^|i - j|."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((p, n))
    if chain:
        x[1:] *= np.sqrt(1 - rho**2)
        return signal.lfilter([1], [1, -rho], x, axis=0).T.copy(order="F")
    x *= np.sqrt(1 - rho)
    x += np.sqrt(rho) * rng.standard_normal(n)
    return x.T


def sparse_predictors(n, p, density, *, seed=0):
    rng = np.random.default_rng(seed)
    return sparse.random(n, p, density, "csc", random_state=rng, data_rvs=rng.standard_normal)


def response(x, family="gaussian", *, true=20, snr=3, classes=4, seed=0):
    """A response that depends on `true` of the columns. `snr` is a ratio of variances."""
    rng = np.random.default_rng([seed, 1])
    n, p = x.shape
    columns = rng.choice(p, min(true, p), replace=False)
    eta = x[:, columns] @ rng.standard_normal((len(columns), classes))
    eta = (eta - eta.mean(axis=0)) / eta.std(axis=0)
    if family == "multinomial":
        return np.argmax(np.sqrt(snr) * eta + rng.gumbel(size=eta.shape), axis=1)
    if family == "binomial":
        return (np.sqrt(snr) * eta[:, 0] + rng.logistic(size=n) > 0).astype(float)
    if family == "poisson":
        return rng.poisson(np.exp(0.5 + 0.7 * eta[:, 0])).astype(float)
    return np.sqrt(snr) * eta[:, 0] + rng.standard_normal(n)


def regression(n, p, rho=0.5, family="gaussian", *, seed=0):
    """x and y: equicorrelated columns, 20 of them true, and a signal-to-noise ratio of 3."""
    x = predictors(n, p, rho, seed=seed)
    return x, response(x, family, seed=seed)


def frame(x, y):
    """The same data for a formula: columns x1, x2, ... and y."""
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(x.shape[1])]).assign(y=y)
