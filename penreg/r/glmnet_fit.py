"""R's ``glmnet`` and its result."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.families import MULTINOMIAL
from penreg.core.path import Path
from penreg.core.work import working
from penreg.models.penalized import PenalizedResults
from penreg.r.arguments import r_function
from penreg.r.calls import Called, keeps_call
from penreg.r.containers import RList
from penreg.r.glmnet_setup import Paths, Setup
from penreg.r.objects import RFrame, RSeries, RSparse
from penreg.r.state import settings
from penreg.report import rformat

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False, repr=False)
class Glmnet(Called):
    """The result of `glmnet`, with the fields of R's. See `glmnet` for the list."""

    _setup: Setup
    _paths: Paths

    @property
    def _path(self) -> Path:
        return self._paths.penalized

    @cached_property
    def _labels(self) -> list[str]:
        return [f"s{k}" for k in range(len(self._path))]

    def _by_class(self, values: Floats, make: Callable[[Floats], Any]) -> Any:
        """`make` of the values; for the multinomial family, of each class along their last axis."""
        if self._setup.family != MULTINOMIAL:
            return make(values)
        return RList({name: make(values[..., k]) for k, name in enumerate(self.classnames or ())})

    @property
    def a0(self) -> Any:
        """The intercepts; for the multinomial family, a row a class."""
        if self._setup.family == MULTINOMIAL:
            return RFrame(self._path.intercepts.T, self.classnames, self._labels, copy=True)
        return RSeries(self._path.intercepts, copy=True)

    @cached_property
    def beta(self) -> Any:
        """The slopes, a column a lambda; for the multinomial family, a dict of them by class."""
        names = self._setup.design.spec.names
        return self._by_class(
            self._path.dense(), lambda slopes: RSparse(slopes, names, self._labels, copy=True)
        )

    @property
    def lambda_(self) -> RSeries:
        """The lambdas, from the largest."""
        return RSeries(self._path.tuning, copy=True)

    @property
    def df(self) -> RSeries:
        """How many columns each model uses."""
        return RSeries(self._path.nonzero)

    @property
    def dfmat(self) -> RFrame | None:
        """For the multinomial family, `df` of each class."""
        if self._setup.family != MULTINOMIAL:
            return None
        return RFrame(np.count_nonzero(self._path.coefs, axis=0).T, self.classnames, self._labels)

    @property
    def dim(self) -> tuple[int, int]:
        """The numbers of columns and of lambdas."""
        return self._path.width, len(self._path)

    @property
    def dev_ratio(self) -> RSeries:
        """The share of the null deviance that each model explains."""
        return RSeries(self._path.explained)

    @property
    def nulldev(self) -> float:
        """The deviance of the model without predictors."""
        return self._path.null_deviance

    @property
    def npasses(self) -> int:
        """The passes of coordinate descent, over the whole path."""
        return self._path.passes

    @property
    def jerr(self) -> int:
        """0; or -k if `maxit` ended the path at its kth lambda, and -10000 - k if `pmax` did."""
        path, most = self._path, self._setup.rule.most_entered
        crowded = most is not None and len(path.columns) > most
        return -(len(path) + 1 + 10_000 * crowded) if path.unsolved else 0

    @property
    def offset(self) -> bool:
        """Whether the fit has an offset."""
        return self._setup.design.spec.needs_offset

    @property
    def nobs(self) -> int:
        """The number of rows, with those of weight zero."""
        return self._setup.design.tally.used

    @property
    def classnames(self) -> tuple[object, ...] | None:
        """The classes of a binomial or multinomial response."""
        return self._setup.classnames

    @property
    def relaxed(self) -> "Glmnet | None":
        """With ``relax=True``, each model's refit without a penalty."""
        relaxed = self._paths.relaxed
        return None if relaxed is None else replace(self, _paths=Paths(relaxed))

    def exact(self) -> PenalizedResults:
        """The `penreg` result for the same data and grid: the optimum at each lambda."""
        return self._setup.exact(self._path.tuning)

    def _text(self) -> str:
        path, relaxed = self._path, self._paths.relaxed
        columns = {"Df": path.nonzero, "%Dev": (100 * path.explained).round(2)}
        if relaxed is not None:
            refitted = columns["%Dev R"] = np.full(len(path), np.nan)
            refitted[np.isin(path.tuning, relaxed.tuning)] = (100 * relaxed.explained).round(2)
        columns["Lambda"] = np.array([float(f"{x:.{settings().brief}g}") for x in path.tuning])
        digits = max(settings().digits - 2, 3)
        table = table_text(list(columns.items()), range(1, len(path) + 1), digits)
        return f"\nCall:  {self.call} \n" + "Relaxed\n" * (relaxed is not None) + f"\n{table}"


def table_text(columns: list[tuple[str, Any]], rows: Any, digits: int) -> str:
    """Named columns as glmnet prints them: each rounded for the sake of its largest value."""
    cells = (rformat.format_numbers(rformat.zapsmall(v, digits), digits) for _, v in columns)
    blanked = ([cell.replace("NA", "  ") for cell in column] for column in cells)
    return rformat.table_text(blanked, rows, [name for name, _ in columns], width=settings().width)


@r_function
@keeps_call
def glmnet(
    x: Any,
    y: Any,
    family: str = "gaussian",
    weights: Any = None,
    offset: Any = None,
    alpha: float = 1,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float = 1e-7,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: Any = None,
    penalty_factor: Any = None,
    lower_limits: Any = -np.inf,
    upper_limits: Any = np.inf,
    maxit: int = 100_000,
    type_gaussian: str | None = None,
    type_logistic: str = "Newton",
    standardize_response: bool = False,
    type_multinomial: str = "ungrouped",
    relax: bool = False,
    trace_it: int = 0,
    *,
    control: Mapping[str, Any] | None = None,
) -> Glmnet:
    """R's ``glmnet``: a lasso, ridge or elastic-net path, with the digits that R prints.

    Like R, it stops iterating a little short of the optimum. ``fit.exact()`` gives the optimum.

    Parameters
    ----------
    x : array, DataFrame or scipy sparse matrix
        Rows with a missing value are dropped, with a warning.
    y : array_like
        Numbers, counts or class labels; or a column of counts for each class. The second class,
        or column, is the binomial family's event.
    family : {"gaussian", "binomial", "poisson", "multinomial"}
    weights, offset : array_like, optional
    alpha : float
        1 for the lasso, 0 for ridge.
    nlambda, lambda_min_ratio : optional
        The default grid's length, and its last value over its first: 1e-4, or 0.01 when there are
        fewer rows than columns. This grid ends early once the fit stops improving.
    lambda_ : float or array_like, optional
        A grid of your own.
    standardize, intercept : bool
    thresh, maxit : number
        The threshold of convergence, and the most passes over the data for the whole path.
    dfmax, pmax : int, optional
        End the default grid once a model has more than `dfmax` columns; end any grid before more
        than `pmax` have been nonzero.
    exclude : array_like, optional
        Columns to leave out: their names, or their positions from 0.
    penalty_factor, lower_limits, upper_limits : array_like, optional
        A value for each column. A limit may be one number for all.
    type_gaussian : {"covariance", "naive"}, optional
        R's two orders of work, which stop at slightly different digits. R's default is
        "covariance" under 500 columns.
    type_logistic, standardize_response, type_multinomial
        Only R's defaults are supported.
    relax : bool
        Whether to refit each model without a penalty too.
    trace_it : int
        A long fit shows its progress whatever this says.
    control : dict, optional
        Any of `thresh`, `maxit`, `dfmax`, `pmax`, `trace_it` and ``fdev``.

    Returns
    -------
    Glmnet
        With ``a0``, ``beta``, ``lambda_``, ``df``, ``dev_ratio``, ``nulldev``, ``dim``, ``nobs``,
        ``npasses``, ``jerr``, ``offset`` and ``call``; where they apply, ``classnames``, ``dfmat``
        and ``relaxed``. `coef`, `predict` and `plot` take it.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import coef, glmnet
    >>> sat = datasets.load("SAT")
    >>> coef(glmnet(sat[["expend", "ratio", "frac"]], sat.sat), s=10)
    4 x 1 sparse Matrix of class "dgCMatrix"
                       s=10
    (Intercept) 1040.018958
    expend         .
    ratio          .
    frac          -2.102695
    """
    setup = Setup.of(dict(locals()))
    with working():
        paths = setup.fit(setup.rows)
    setup.draw(1)
    return Glmnet("", setup, paths)


#: Every argument of `glmnet`.
PARAMETERS = inspect.signature(glmnet).parameters


def passes_on(names: Iterable[str]) -> Callable[[F], F]:
    """Decorate a function so that its signature lists the arguments of `glmnet` it passes on."""

    def declare(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        passed = [PARAMETERS[name] for name in names if name not in signature.parameters]
        keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in passed]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        return function

    return declare
