"""Seeded random problems for cv_glmnet, and how far its answers are from R's."""

import warnings

import numpy as np
from scipy import sparse

from penreg import PenregWarning, r

FAMILIES = ("gaussian", "binomial", "gaussian", "poisson", "multinomial")
MEASURES = {
    "gaussian": ("mse", "mae"),
    "poisson": ("deviance", "mse", "mae"),
    "binomial": ("deviance", "class", "auc", "mse", "mae"),
    "multinomial": ("deviance", "class", "mse", "mae"),
}


def problem(seed):
    """The arguments of cv_glmnet. RandomState gives the same draws in every version of numpy."""
    rng = np.random.RandomState(seed)
    family = FAMILIES[seed % len(FAMILIES)]
    n, p = [(150, 6), (120, 25), (60, 50), (50, 120), (70, 520), (560, 505)][
        rng.choice(6, p=[0.3, 0.3, 0.12, 0.13, 0.14, 0.01])
    ]
    n, p = n + rng.randint(20), p + rng.randint(5)
    x = rng.normal(size=(n, p)) + rng.choice([0, 0.5, 1.5]) * rng.normal(size=(n, 1))
    signal = x[:, :4] @ rng.normal(size=(4, 4))
    signal /= signal.std(axis=0)
    x = (x + rng.normal(size=p)) * rng.lognormal(size=p, sigma=0.7)
    is_sparse = rng.rand() < 0.25
    if is_sparse:
        x[:, 4:] *= rng.rand(n, p - 4) < 0.3
    if rng.rand() < 0.1:
        x[:, 5] = 0 if is_sparse else 2
    x = x.round(3)
    y = _response(rng, family, signal)
    arguments = {"x": sparse.csc_array(x) if is_sparse else x, "y": y, "family": family}
    return arguments | _options(rng, family, n, p, len(set(y.flat)) if y.ndim == 1 else y.shape[1])


def _response(rng, family, signal):
    n = len(signal)
    if family == "gaussian":
        return (3 + 5 * signal[:, 0] + rng.choice([1, 5]) * rng.normal(size=n)).round(3)
    if family == "poisson":
        return rng.poisson(np.exp(rng.choice([0, 2]) + 0.5 * signal[:, 0])).astype(float)
    classes = 2 if family == "binomial" else rng.choice([2, 3, 3, 4])
    odds = np.exp(0.8 * signal[:, :classes])
    trials = rng.randint(1, 5, n) if rng.rand() < 0.15 else np.ones(n, int)
    counts = np.array([rng.multinomial(t, o / o.sum()) for t, o in zip(trials, odds, strict=True)])
    return counts if trials.max() > 1 else counts.argmax(axis=1)


def _options(rng, family, n, p, classes):
    factors = rng.uniform(0.3, 2, p).round(2)
    factors[rng.choice(p, 2, replace=False)] = rng.choice([0, 1, 1, np.inf], 2)
    weights = rng.uniform(0.2, 3, n).round(2)
    weights[:3] *= rng.rand() < 0.7
    offset = 0.3 * rng.normal(size=(n, classes) if family == "multinomial" else n)
    chances = {
        "alpha": (0.6, rng.choice([0, 0.1, 0.5, 0.9])),
        "weights": (0.35, weights),
        "offset": (0.2, offset.round(3)),
        "penalty_factor": (0.3, factors),
        "lower_limits": (0.15, rng.choice([0, -0.1, -0.3]) * np.ones(p)),
        "upper_limits": (0.15, rng.choice([0.1, 0.4, np.inf], p)),
        "exclude": (0.08, rng.choice(p, 2, replace=False)),
        "standardize": (0.2, False),
        "intercept": (0.12, False),
        "lambda_": (0.15, np.geomspace(1, 0.02, 15).round(4)),
        "nlambda": (0.5, rng.randint(10, 60)),
        "lambda_min_ratio": (0.15, 0.05),
        "dfmax": (0.06, rng.randint(2, 10)),
        "thresh": (0.1, rng.choice([1e-5, 1e-9])),
        "type_gaussian": (0.15 * (family == "gaussian"), "naive"),
        "type_measure": (0.5, rng.choice(MEASURES[family])),
        "nfolds": (0.8, rng.randint(3, 7)),
        "grouped": (0.1, False),
        "alignment": (0.1, "fraction"),
        "relax": (0.08 * (p < 40), True),
    }
    return {name: value for name, (chance, value) in chances.items() if rng.rand() < chance}


def for_r(seed):
    """The problem as JSON can hold it, under R's names and with positions from 1."""
    arguments = problem(seed)
    is_sparse = sparse.issparse(arguments["x"])
    if is_sparse:
        arguments["x"] = arguments["x"].toarray()
    if "exclude" in arguments:
        arguments["exclude"] = arguments["exclude"] + 1
    named = {k.strip("_").replace("_", "."): np.asarray(v).tolist() for k, v in arguments.items()}
    return {"seed": seed, "sparse": is_sparse, "arguments": named}


def answer(seed):
    """What answer.R records, from penreg.r."""
    r.set_seed(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PenregWarning)
        cv = r.cv_glmnet(**problem(seed))
    fit = cv.glmnet_fit
    found = {"lambda": fit.lambda_, "dev.ratio": fit.dev_ratio, "nulldev": fit.nulldev}
    found |= {"df": fit.df, "npasses": fit.npasses, "coef": _coefficients(fit)}
    found |= {"cvm": cv.cvm, "cvsd": cv.cvsd, "nzero": cv.nzero, "next": r.runif(1)}
    found |= {"chosen": [cv.lambda_min, cv.lambda_1se]}
    if relaxed := cv.relaxed:
        found["relaxed.coef"] = _coefficients(fit.relaxed)
        found["relaxed.cvm"] = np.concatenate([each.cvm for each in relaxed.statlist.values()])
        found["relaxed.chosen"] = [relaxed.lambda_min, relaxed.lambda_1se]
        found["relaxed.gamma"] = [relaxed.gamma_min, relaxed.gamma_1se]
    return found


def _coefficients(fit):
    tables = r.coef(fit)
    return np.vstack(list(tables.values()) if isinstance(tables, dict) else [tables])


def gaps(found, expected):
    """For each field, the largest difference as a share of R's largest value."""
    result = {}
    for name, value in expected.items():
        ours, theirs = np.ravel(found[name]), np.ravel(np.array(value, float))
        size = np.abs(theirs) if name.endswith(("lambda", "chosen")) else np.abs(theirs).max()
        size = 1 if name == "dev.ratio" else size
        same_shape = ours.shape == theirs.shape
        gap = (np.abs(ours - theirs) / np.maximum(size, 1e-8)).max() if same_shape else np.inf
        result[name] = np.inf if np.isnan(gap) else gap
    return result
