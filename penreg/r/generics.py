"""R's generic functions. Each kind of fit registers its own methods, with `method`."""

from collections.abc import Callable
from typing import Any, TypeVar

from penreg.r.arguments import r_function, unsupported

F = TypeVar("F", bound=Callable[..., Any])

_METHODS: dict[tuple[str, type], Callable[..., Any]] = {}


def method(generic: Callable[..., Any], *kinds: type) -> Callable[[F], F]:
    """Decorate the function that `generic` calls when its first argument is one of `kinds`."""

    def register(function: F) -> F:
        for kind in kinds:
            _METHODS[generic.__name__, kind] = r_function(function, generic.__name__)
        return function

    return register


def dispatch(name: str, fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call the method of the generic `name` that suits `fit`."""
    for kind in type(fit).__mro__:
        if (name, kind) in _METHODS:
            return _METHODS[name, kind](fit, *args, **kwargs)
    advice = ""
    if type(fit).__module__.startswith("penreg.models"):
        advice = "A result from penreg itself has its own params, summary(), predict() and plot()."
    raise unsupported(name, f"an object of type {type(fit).__name__}", advice)


def summary(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """R's ``summary``: an object that prints R's text and holds its fields.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm, summary
    >>> round(summary(lm("sat ~ frac", datasets.load("SAT"))).r_squared, 4)
    0.787
    """
    return dispatch("summary", fit, *args, **kwargs)


def coef(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """R's ``coef``: a Series for one model, or a DataFrame with a column for each of several.

    Further arguments choose the model: ``s`` for `glmnet` and `cv_glmnet`, ``id`` for
    `regsubsets`, and ``ncomp`` for `pcr` and `plsr`.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import coef, lm
    >>> coef(lm("sat ~ expend", datasets.load("SAT")))
    (Intercept)      expend
     1089.29372   -20.89217
    """
    return dispatch("coef", fit, *args, **kwargs)


def predict(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """R's ``predict``, with the arguments of R's method for this kind of fit.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm, predict
    >>> sat = datasets.load("SAT")
    >>> predict(lm("sat ~ expend", sat), sat.head(2)).round(1).tolist()
    [997.3, 902.0]
    """
    return dispatch("predict", fit, *args, **kwargs)


def plot(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """R's ``plot``: draw what R draws for this kind of fit, and return the matplotlib Axes.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import glmnet, plot
    >>> sat = datasets.load("SAT")
    >>> ax = plot(glmnet(sat[["expend", "frac"]], sat.sat))
    """
    return dispatch("plot", fit, *args, **kwargs)


def fitted(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """R's ``fitted``: the fit's values for the rows that it used.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import fitted, lm
    >>> len(fitted(lm("Salary ~ Hits", datasets.load("Hitters"))))
    263
    """
    return dispatch("fitted", fit, *args, **kwargs)


def resid(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """R's ``resid``: the response less the fitted values.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm, resid
    >>> resid(lm("sat ~ expend", datasets.load("SAT"))).round(1).tolist()[:2]
    [31.7, 32.0]
    """
    return dispatch("resid", fit, *args, **kwargs)


coefficients, residuals = coef, resid
