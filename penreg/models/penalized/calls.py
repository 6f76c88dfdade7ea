"""A whole penalised analysis in one call."""

from collections.abc import Callable, Mapping, Sequence
from inspect import cleandoc
from typing import Any, TypeVar

from penreg.core.errors import PenregError
from penreg.models.keywords import named_keywords
from penreg.models.penalized.models import ElasticNet, Lasso, PenalizedModel, Ridge
from penreg.models.penalized.results import PenalizedResults

F = TypeVar("F", bound=Callable[..., Any])

_SHARED = """\
formula : str
    An R formula, such as ``"wage ~ age*educ"``.
data : DataFrame
lam : float or list of floats, optional
    The strength of the penalty, on glmnet's scale. One number gives one fit and no validation; a
    list is the grid. By default the grid is found from the data.
family : {"gaussian", "binomial", "poisson", "multinomial"}
measure : {"mse", "mae", "deviance", "class", "auc"}, optional
    What validation scores: by default squared error for the gaussian family, else deviance.
standardize : bool
    Whether the penalty acts on standardised columns. Coefficients are always reported on the
    data's own scale.
penalty_factor : float, list, dict or Series, optional
    A multiplier of each column's penalty, in column order or by the name of a column or a term;
    1 for those not named. 0 leaves a column unpenalised, and infinity leaves it out.
lower, upper : float, list, dict or Series, optional
    Limits on the slopes, given in the same ways. 0 must lie within them.
n_lambda : int
    The length of the default grid.
lambda_min_ratio : float, optional
    Its last value over its first: by default 1e-4, or 1e-2 with more columns than rows.
relax : bool or list of floats
    Whether to blend each fit with the unpenalised fit on its columns, and tune the blend, gamma,
    too. A list gives the gammas; True means 0, 0.25, 0.5, 0.75 and 1.
weights, offset : str, Series or array, optional
    A column's name, or a value for each row.
subset : str, mask or row positions, optional
    The rows to use.
env : mapping, optional
    Outside values and functions that the formula may name.
cv : int, "loo", labels, column name, splitter, list of (train, test), or None
    The folds. None fits the path and chooses no lambda.
seed : int
    The folds are those that ``cv.glmnet`` draws after ``set.seed(seed)``; classes are stratified.
n_jobs : int, optional
    The most threads to use; by default one a core. The answer does not depend on it.
progress : bool
    Whether a fit that passes two seconds shows a bar in a terminal or notebook.

Returns
-------
PenalizedResults
    Standing at the ``"1se"`` choice."""


def _documented(function: F) -> F:
    function.__doc__ = cleandoc(function.__doc__ or "").replace("{shared}", _SHARED)
    return function


def _fitted(model: type[PenalizedModel], arguments: Mapping[str, Any]) -> PenalizedResults:
    options = dict(arguments)
    if hasattr(options["formula"], "shape") and not isinstance(options["data"], str):
        raise PenregError(
            "The first argument is a formula, such as 'y ~ x1 + x2'. "
            f"For arrays, use {model.__name__}(y, x).fit()."
        )
    fitting = {name: options.pop(name) for name in ("cv", "seed", "n_jobs", "progress")}
    return model.from_formula(**options).fit(**fitting)


@named_keywords
@_documented
def lasso(
    formula: str,
    data: Any,
    *,
    lam: Any = None,
    family: str = "gaussian",
    measure: str | None = None,
    standardize: bool = True,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    n_lambda: int = 100,
    lambda_min_ratio: float | None = None,
    relax: bool | Sequence[float] = False,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = 10,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> PenalizedResults:
    """Fit the lasso along a grid of lambdas, and choose among them by cross-validation.

    The penalty is on the coefficients' absolute values, and sets some of them to zero. In R this
    is ``cv.glmnet(model.matrix(formula, data)[, -1], y)``, solved here to the optimum.

    Parameters
    ----------
    {shared}

    See Also
    --------
    Lasso : The same from arrays.
    penreg.r.cv_glmnet : The digits that R prints.

    Examples
    --------
    >>> from penreg import datasets, lasso
    >>> fit = lasso("wage ~ age*educ*sex", datasets.load("CPS85"))
    >>> fit
    <lasso wage ~ age * educ * sex: lambda=1.179 (1se), 3 of 7 nonzero, R²=0.164>
    >>> fit.at("min").params.round(3)
    (Intercept)     -2.306
    age              0.000
    educ             0.541
    sexM             0.000
    age:educ         0.006
    age:sexM         0.063
    educ:sexM        0.000
    age:educ:sexM    0.000
    dtype: float64
    """
    return _fitted(Lasso, locals())


@named_keywords
@_documented
def ridge(
    formula: str,
    data: Any,
    *,
    lam: Any = None,
    family: str = "gaussian",
    measure: str | None = None,
    standardize: bool = True,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    n_lambda: int = 100,
    lambda_min_ratio: float | None = None,
    relax: bool | Sequence[float] = False,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = 10,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> PenalizedResults:
    """Fit ridge regression along a grid of lambdas, and choose among them by cross-validation.

    The penalty is on the coefficients' squares, and shrinks all of them. In R this is
    ``cv.glmnet(x, y, alpha=0)``.

    Parameters
    ----------
    {shared}

    See Also
    --------
    Ridge : The same from arrays.

    Examples
    --------
    >>> from penreg import datasets, ridge
    >>> ridge("Salary ~ .", datasets.load("Hitters"))
    <ridge Salary ~ .: lambda=1843 (1se), 19 of 19 nonzero, R²=0.383>
    """
    return _fitted(Ridge, locals())


@named_keywords
@_documented
def elastic_net(
    formula: str,
    data: Any,
    *,
    l1_ratio: float | Sequence[float] = 0.5,
    lam: Any = None,
    family: str = "gaussian",
    measure: str | None = None,
    standardize: bool = True,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    n_lambda: int = 100,
    lambda_min_ratio: float | None = None,
    relax: bool | Sequence[float] = False,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = 10,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> PenalizedResults:
    """Fit the elastic net along a grid of lambdas, and choose among them by cross-validation.

    The penalty mixes those of the lasso and of ridge regression, so that correlated columns tend
    to be selected together. In R this is ``cv.glmnet(x, y, alpha=l1_ratio)``.

    Parameters
    ----------
    l1_ratio : float or list of floats
        The lasso's share of the penalty, from 0 to 1. Those in a list are tried on the same
        folds, and the one with the best score is kept; the result's ``mixes`` has them all.
    {shared}

    See Also
    --------
    ElasticNet : The same from arrays.

    Examples
    --------
    >>> from penreg import datasets, elastic_net
    >>> elastic_net("Salary ~ .", datasets.load("Hitters"), l1_ratio=[0.1, 0.5, 1]).mixes.round(1)
              lambda      mean       se  nonzero
    l1_ratio
    0.1          6.0  113252.3  16147.0       17
    0.5          3.7  113433.0  16316.4       15
    1.0          2.0  113445.4  16579.9       14
    """
    return _fitted(ElasticNet, locals())
