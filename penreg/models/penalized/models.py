"""The model classes, in statsmodels' form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from penreg.core.errors import PenregError
from penreg.formula import ArrayInput
from penreg.models.from_dask import require_gaussian
from penreg.models.keywords import named_keywords
from penreg.models.model import Model
from penreg.models.penalized.fitting import fit
from penreg.models.penalized.options import Options
from penreg.models.penalized.problem import Problem
from penreg.models.penalized.results import PenalizedResults
from penreg.models.prepare import prepare


class PenalizedModel(Model[PenalizedResults]):
    """What the three models share. They differ only in their mix."""

    mix: ClassVar[float]

    @named_keywords
    def __init__(
        self,
        endog: Any,
        exog: Any,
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
        intercept: bool = True,
    ) -> None:
        self._take(locals(), self.mix)

    def _take(self, given: Mapping[str, Any], l1_ratio: Any) -> None:
        self.options = Options.of(given, l1_ratio)
        ranks = [len(getattr(given[name], "shape", ())) for name in ("endog", "exog")]
        if ranks == [2, 1] and given["endog"].shape[1] > 1 and given["family"] == "gaussian":
            name = type(self).__name__
            raise PenregError(
                f"endog has several columns and exog has one. The response comes first, as in "
                f"{name}(y, x), and there can be only one."
            )
        names = "endog", "exog", "weights", "offset", "subset", "intercept"
        super().__init__(ArrayInput(*(given[name] for name in names)))

    def _fit(self, cv: Any, seed: int) -> PenalizedResults:
        options, family = self.options, self.options.family
        require_gaussian(self.source, family.name, options.measure)
        # A column of fold labels is no predictor, even when one lambda leaves it unused.
        folds = None if options.single and (not isinstance(cv, str) or cv == "loo") else cv
        unpenalised = options.grid.values is not None and options.grid.values[-1] == 0
        training, split = prepare(
            self.source, folds, seed, response=family.response, sparse=True, factored=unpenalised
        )
        if options.single:
            training, split = replace(training, folds=None), split.undivided()
        if not training.spec.names:
            raise PenregError("The model has no predictors, so there is nothing to penalise.")
        problems = [Problem(family, p, options.gammas) for p in options.penalties(training.spec)]
        return fit(training, split, problems, options.grid, options.measure)


class Lasso(PenalizedModel):
    """The lasso, from arrays or through `from_formula`. In R, ``cv.glmnet(exog, endog)``.

    Parameters
    ----------
    endog : array or Series
        The response.
    exog : array, DataFrame or scipy sparse matrix
        The predictors, without a constant column. The fit keeps no copy of them.
    intercept : bool
        Whether to add an intercept, which is never penalised.
    **options
        The other keywords are those of `penreg.lasso`.

    Examples
    --------
    >>> from penreg import Lasso, datasets
    >>> sat = datasets.load("SAT")
    >>> Lasso(sat["sat"], sat[["expend", "ratio", "frac"]]).fit(cv=5).params.round(2)
    (Intercept)    1039.72
    expend            0.00
    ratio             0.00
    frac             -2.09
    dtype: float64
    """

    mix = 1.0


class Ridge(PenalizedModel):
    """Ridge regression, with the arguments of `Lasso`. In R, ``cv.glmnet(exog, endog, alpha=0)``.

    Examples
    --------
    >>> from penreg import Ridge, datasets
    >>> Ridge.from_formula("sat ~ expend + frac", datasets.load("SAT"), lam=10).fit()
    <ridge sat ~ expend + frac: lambda=10, 2 of 2 nonzero, R²=0.797>
    """

    mix = 0.0


class ElasticNet(PenalizedModel):
    """The elastic net, with the arguments of `Lasso`. In R, ``cv.glmnet(exog, endog, alpha=0.5)``.

    Parameters
    ----------
    l1_ratio : float or list of floats
        As for `penreg.elastic_net`.

    Examples
    --------
    >>> from penreg import ElasticNet, datasets
    >>> sat = datasets.load("SAT")
    >>> ElasticNet(sat["sat"], sat[["expend", "ratio", "frac"]], l1_ratio=0.8).fit()
    <elastic net sat: l1_ratio=0.8, lambda=12.78 (1se), 1 of 3 nonzero, R²=0.760>
    """

    @named_keywords
    def __init__(
        self,
        endog: Any,
        exog: Any,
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
        intercept: bool = True,
    ) -> None:
        self._take(locals(), l1_ratio)
