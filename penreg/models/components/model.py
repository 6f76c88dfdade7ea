"""`pcr`, `plsr` and their classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from penreg.core import checks
from penreg.core.errors import PenregError, warn
from penreg.formula import ArrayInput
from penreg.models.components.results import ComponentResults, mean_error
from penreg.models.components.scores import require_columns, require_rank
from penreg.models.keywords import named_keywords
from penreg.models.model import Model
from penreg.models.prepare import prepare
from penreg.models.training import Training
from penreg.solvers.components.find import Recipe
from penreg.tuning.components import most_components, tune_components
from penreg.tuning.split import Split


@dataclass(frozen=True)
class ComponentOptions:
    """The checked arguments of a model."""

    partial: bool
    ncomp: int | None = None
    scale: bool = False

    @staticmethod
    def checked(partial: bool, ncomp: object, scale: object) -> "ComponentOptions":
        """From the arguments as the user gave them."""
        count = None if ncomp is None else checks.count("ncomp", ncomp, 1)
        return ComponentOptions(partial, count, checks.flag("scale", scale))


def fit_components(
    training: Training,
    split: Split,
    options: ComponentOptions,
    segments: str = "random",
    keep: bool = False,
) -> ComponentResults:
    """Fit prepared data, and choose nothing. `keep` is whether to keep held-out predictions."""
    spec, ncomp = training.spec, options.ncomp
    require_columns(spec)
    n, p = training.tally.used, len(spec.names)
    limit = most_components(split)
    if ncomp and ncomp > min(n - 1, p):
        raise PenregError(
            f"ncomp={ncomp:,} is too many: {n:,} rows and {p:,} columns have a rank of at most "
            f"{min(n - 1, p):,}. Ask for fewer, or leave ncomp out."
        )
    if limit < 1:
        raise PenregError("Components need at least two training rows, in every fold too.")
    most = min(ncomp or limit, limit)
    tuned = tune_components(
        split, Recipe(options.partial, most, options.scale, spec.intercept), keep
    )
    found, validation = tuned.components, tuned.validation
    if len(found) < most:
        require_rank(len(found), ncomp)
    if validation and spec.intercept and not (split.folds and split.folds.trains):
        assert tuned.adjusted is not None
        validation.mean[0] = tuned.adjusted[0] = mean_error(tuned.variance, n)
    return ComponentResults(
        training=training,
        solution=tuned.path,
        point=None,
        validation=validation,
        moments=tuned.moments,
        components=found if options.partial else found.upright(),
        partial=options.partial,
        variance=tuned.variance,
        limit=limit,
        asked=ncomp or limit,
        segments="leave-one-out" if segments == "random" and split.n_folds == n else segments,
        adjusted=tuned.adjusted,
    )


class _ComponentModel(Model[ComponentResults]):
    partial: ClassVar[bool]

    @named_keywords
    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        ncomp: int | None = None,
        scale: bool = False,
        weights: Any = None,
        subset: Any = None,
        intercept: bool = True,
    ) -> None:
        super().__init__(ArrayInput(endog, exog, weights, None, subset, intercept))
        self.options = ComponentOptions.checked(self.partial, ncomp, scale)

    def _fit(self, cv: Any, seed: int) -> ComponentResults:
        training, split = prepare(self.source, cv, seed, draw="pls", factored=True)
        drawn = isinstance(cv, Real) or (isinstance(cv, str) and cv == "loo")
        fit = fit_components(training, split, self.options, "random" if drawn else "user supplied")
        if fit.validation:
            fit = fit.at("min")
        elif self.options.ncomp:
            fit = fit.at(self.options.ncomp)
        # The summary is R's own text, which has no room for these.
        for note in fit.remarks():
            warn(note)
        return fit


class PCR(_ComponentModel):
    """Principal component regression, in statsmodels' form. See `pcr` for the options.

    Parameters
    ----------
    endog : array_like
        The response.
    exog : array_like or DataFrame
        The predictors, without a constant.
    intercept : bool
        If false, nothing is centred: R's ``center = FALSE``.

    Examples
    --------
    >>> from penreg import PCR, datasets
    >>> sat = datasets.load("SAT")
    >>> PCR(sat.sat, sat[["expend", "ratio", "salary", "frac"]]).fit(cv="loo").ncomp
    3
    """

    partial = False


class PLSR(_ComponentModel):
    """Partial least squares regression, in statsmodels' form. Its arguments are those of `PCR`.

    Examples
    --------
    >>> from penreg import PLSR, datasets
    >>> model = PLSR.from_formula("Salary ~ .", datasets.load("Hitters"), scale=True)
    >>> model.fit(cv=10, seed=1).ncomp
    11
    """

    partial = True


@named_keywords
def pcr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    scale: bool = False,
    weights: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = 10,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> ComponentResults:
    """Regress on the leading principal components of the predictors. R's ``pls::pcr``.

    Parameters
    ----------
    formula : str
    data : DataFrame
    ncomp : int, optional
        The most components to fit. By default, as many as the rank and the folds allow.
    scale : bool
        Whether to divide each predictor by its standard deviation, afresh in each fold.
    weights : str, Series or array, optional
    subset : mask, positions or str, optional
    env : mapping, optional
        Outside values and functions that the formula may name.
    cv : int, "loo", labels, column name, splitter, list of (train, test), or None
    seed : int
        The folds are the segments that pls draws after ``set.seed(seed)``.
    n_jobs : int, optional
        The most threads to use.
    progress : bool
        Whether a long fit shows a progress bar.

    Returns
    -------
    ComponentResults
        At the number of components with the least validation error. With ``cv=None`` it is at
        `ncomp`, if that was given.

    See Also
    --------
    plsr, pca

    Examples
    --------
    >>> from penreg import datasets, pcr
    >>> fit = pcr("Salary ~ .", datasets.load("Hitters"), scale=True)
    >>> fit.ncomp
    7
    >>> fit.rmsep.head(2).round(1)
              CV  adjCV
    ncomp
    0      452.0  452.0
    1      352.5  352.1
    """
    options = {"ncomp": ncomp, "scale": scale, "weights": weights, "subset": subset}
    return PCR.from_formula(formula, data, env=env, **options).fit(cv, seed, n_jobs, progress)


@named_keywords
def plsr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    scale: bool = False,
    weights: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = 10,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> ComponentResults:
    """Regress on components chosen for their covariance with the response. R's ``pls::plsr``.

    The arguments and the result are those of `pcr`.

    Examples
    --------
    >>> from penreg import datasets, plsr
    >>> fit = plsr("Salary ~ .", datasets.load("Hitters"), scale=True)
    >>> fit.at("1se").ncomp
    1
    """
    options = {"ncomp": ncomp, "scale": scale, "weights": weights, "subset": subset}
    return PLSR.from_formula(formula, data, env=env, **options).fit(cv, seed, n_jobs, progress)
