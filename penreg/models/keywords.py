"""A TypeError that gives our name for another tool's keyword."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from penreg.core.errors import suggestion

P = ParamSpec("P")
R = TypeVar("R")

#: Our keywords, each with its spellings in R, statsmodels and scikit-learn.
_SPELLINGS = {
    "lam": "lambda lambda_ lambdas alphas s",
    "l1_ratio": "L1_wt mix",
    "n_lambda": "nlambda n_alphas",
    "lambda_min_ratio": "eps",
    "penalty_factor": "penalty_factors exclude",
    "lower": "lower_limits positive",
    "upper": "upper_limits",
    "cv": "nfolds n_folds folds foldid validation segments n_splits",
    "seed": "random_state",
    "measure": "type_measure scoring",
    "weights": "weight sample_weight wt",
    "intercept": "fit_intercept",
    "standardize": "standardise normalize scale",
    "scale": "standardize standardise normalize scale_",
    "max_size": "nvmax",
    "ncomp": "n_components rank",
    "criterion": "k",
    "data": "newdata newx exog X df",
    "which": "type",
    "kind": "which",
    "n_jobs": "parallel",
    "progress": "trace verbose trace_it",
}
#: For a call that has the first keyword: keywords that it lacks, and what to do about them.
_INSTEAD = (
    (
        "which",
        "s lam lambda_ ncomp size id",
        "Choose the model first, as in fit.at('min').predict(data).",
    ),
    ("which", "interval se_fit", "Only lm has intervals, in predict(data, interval=...)."),
    ("choice", "s lam lambda_ ncomp size id", "Give the value alone, as in fit.at(2)."),
    ("formula", "intercept fit_intercept", "To leave out the intercept, add '- 1' to the formula."),
    ("formula", "x y X endog exog", "Give a formula and data, or use a class such as Lasso(y, x)."),
    (
        "subset",
        "missing na_action na_rm",
        "Rows with a missing value are always dropped, and counted.",
    ),
    ("subset", "family", "Only lasso, ridge and elastic_net have families; lam=0 gives R's glm."),
    ("exog", "cv seed n_jobs progress", "Pass it to fit()."),
    ("exog", _SPELLINGS["cv"], "Here it is called 'cv', and goes to fit()."),
    ("exog", _SPELLINGS["seed"], "Here it is called 'seed', and goes to fit()."),
    ("xvar", "label", "plot('path') names its traces by itself."),
    ("alpha", "level", "It takes alpha, which is 1 - level."),
    ("others", "typ type", "Its tests are sequential. To test a term last, compare two fits."),
)


def named_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Make a public call explain an unknown keyword."""
    known = set(inspect.signature(function).parameters) - {"self", "cls"}

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        for keyword in kwargs:
            if keyword not in known:
                built = function.__name__ == "__init__"
                caller = type(args[0]).__name__ if built else function.__name__
                raise TypeError(f"{caller}() has no argument {keyword!r}.{_advice(keyword, known)}")
        return function(*args, **kwargs)

    return checked


def _advice(keyword: str, known: set[str]) -> str:
    if keyword == "alpha" and "lam" in known:
        return (
            " It is the mix in glmnet and the strength in statsmodels and scikit-learn: here the"
            " strength is lam, and the mix is elastic_net's l1_ratio."
        )
    if keyword in ("l1_ratio", "L1_wt") and "lam" in known and "l1_ratio" not in known:
        return " To mix the two penalties, use elastic_net or ElasticNet, with l1_ratio."
    keyword = keyword.replace(".", "_")
    for ours, spellings in _SPELLINGS.items():
        if ours in known and keyword in spellings.split():
            return f" Here it is called {ours!r}."
    for present, absent, advice in _INSTEAD:
        if present in known and keyword in absent.split():
            return f" {advice}"
    if near := suggestion(keyword, known):
        return near
    if "seed" in known and "subset" not in known:
        return " fit() only sets the validation. The model's options go to its constructor."
    return ""
