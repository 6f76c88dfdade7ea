"""The result of a lasso, ridge or elastic-net fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError, suggestion, warn
from penreg.core.families import GAUSSIAN
from penreg.core.path import Path
from penreg.core.validation import Validation
from penreg.core.work import working
from penreg.models.keywords import named_keywords
from penreg.models.penalized import notes, summary
from penreg.models.penalized.problem import Problem
from penreg.models.results import Results
from penreg.report.summary import Summary
from penreg.solvers import smoother
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.tuning.criteria import Criteria, DevianceCriteria
from penreg.tuning.roc import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Choice:
    """``"min"`` or ``"1se"``: its positions among the lambdas and the gammas, and any ROC curve."""

    name: str
    position: int
    blend: int = 0
    roc: Curve | None = None


@dataclass(frozen=True)
class MixScore:
    """The best that one value of ``l1_ratio`` did."""

    l1_ratio: float
    lam: float
    mean: float
    se: float
    nonzero: int


@dataclass(frozen=True, eq=False)
class Relaxation:
    """For each ascending gamma, its path and any validation; and the lambdas with no refit."""

    gammas: tuple[float, ...]
    paths: tuple[Path, ...]
    validations: tuple[Validation, ...]
    unrelaxed: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PenalizedResults(Results):
    """A path of penalised fits, standing at one lambda: at first, the ``"1se"`` choice.

    It plays the parts of R's ``glmnet`` and ``cv.glmnet`` objects. `at` moves to another lambda.

    Examples
    --------
    >>> from penreg import datasets, lasso
    >>> fit = lasso("wage ~ age*educ*sex", datasets.load("CPS85"))
    >>> fit.lam == fit.lambda_1se, fit.at("min").lam == fit.lambda_min
    (True, True)
    """

    axis = "lambda"

    penalty: Penalty
    default_grid: bool
    #: Empty without validation.
    choices: tuple[Choice, ...] = ()
    #: The name of the choice that `point` is, if it is one.
    choice: str = ""
    #: Empty unless several mixes were tried.
    mix_scores: tuple[MixScore, ...] = ()
    relaxation: Relaxation | None = None
    #: The position of `solution` among the relaxed paths.
    blend: int = 0
    #: The log-likelihood of a perfect fit, for families other than the gaussian.
    saturated: float = 0.0
    #: The lambdas near 0 whose models separate the classes.
    separating: tuple[float, ...] = ()
    folds_unsolved: bool = False
    #: Degrees of freedom by (gamma, lambda), for a result without the data to count them from.
    known_df: Mapping[tuple[float, float], float] | None = None

    @named_keywords
    def at(self, choice: str | float = "1se", *, gamma: float | None = None) -> Self:
        """The same fit at another lambda.

        Parameters
        ----------
        choice : "1se", "min" or a number
            A lambda that is not on the grid is solved for, never interpolated.
        gamma : float, optional
            For a relaxed fit, one of its gammas. By default, that of the named choice, or else
            the present one.
        """
        if isinstance(choice, str):
            chosen = self.named_choice(choice)
            blend = chosen.blend if gamma is None else self._blend(gamma)
            moved = self.blended(blend)
            name = chosen.name if blend == chosen.blend else ""
            return replace(moved, point=moved.solution.select([chosen.position]), choice=name)
        lam = checks.number("at()'s lambda", choice, 0)
        moved = self.blended(self.blend if gamma is None else self._blend(gamma))
        for path in filter(None, (moved.solution, moved.point)):
            found = np.flatnonzero(np.abs(path.tuning - lam) <= 1e-14 * lam)
            if len(found):
                return replace(moved, point=path.select(found[:1]), choice="")
        return moved._solved_at(lam)

    @property
    def lam(self) -> float:
        """The lambda at which the result stands."""
        return float(self.chosen.tuning[0])

    @property
    def selected(self) -> list[str]:
        """The names of the columns whose slope is not zero, for any class."""
        point, names = self.chosen, self.training.spec.names
        used = point.coefs.any(axis=tuple(range(1, point.coefs.ndim)))
        return [names[j] for j in np.sort(point.columns[used])]

    @property
    def lambda_min(self) -> float:
        """The lambda with the best held-out score."""
        return float(self.solution.tuning[self.named_choice("min").position])

    @property
    def lambda_1se(self) -> float:
        """The largest lambda whose score is within one standard error of the best."""
        return float(self.solution.tuning[self.named_choice("1se").position])

    @property
    def l1_ratio(self) -> float:
        """The mix: 1 for the lasso and 0 for ridge. Of several, the one that did best."""
        return self.penalty.mix

    @property
    def gamma(self) -> float:
        """The penalised fit's share in a relaxed one; 1 for a fit that is not relaxed."""
        return self.relaxation.gammas[self.blend] if self.relaxation else 1.0

    @property
    def mixes(self) -> pd.DataFrame | None:
        """Each ``l1_ratio`` that was tried, at its own best lambda; None if there was only one."""
        if not self.mix_scores:
            return None
        return pd.DataFrame(self.mix_scores).rename(columns={"lam": "lambda"}).set_index("l1_ratio")

    @property
    def deviance(self) -> float:
        """The training deviance; for the gaussian family, the residual sum of squares."""
        return float(self.chosen.deviance[0])

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept, if there is one, and the offset."""
        return float(self.solution.null_deviance)

    @property
    def df_model(self) -> float:
        """The degrees of freedom of the slopes."""
        return float(self.point_criteria.df[0])

    @property
    def criteria(self) -> pd.DataFrame:
        """At each lambda: ``df``, ``rss``, ``rsquared``, ``adjr2``, ``cp``, ``aic`` and ``bic``.

        Families other than the gaussian have ``df``, ``deviance``, ``explained``, ``aic`` and
        ``bic``.
        """
        with working():
            if self.family == GAUSSIAN:
                return super().criteria
            of = self.path_criteria
        columns = {"df": of.df, "deviance": of.rss, "explained": of.rsquared}
        return pd.DataFrame(columns | {"aic": of.aic, "bic": of.bic}, self._index)

    @named_keywords
    def summary(self, max_rows: int | None = 50) -> Summary:
        """The choices of lambda, and their coefficients side by side.

        Parameters
        ----------
        max_rows : int or None
            A model with more slopes than this shows only the nonzero ones, and of those the
            largest on the standardised scale. None shows all.
        """
        most = self.solution.width if max_rows is None else checks.count("max_rows", max_rows, 1)
        return summary.summarise(self, most)

    @named_keywords
    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        xvar: str = "lambda",
        standardize: bool = False,
    ) -> "Axes":
        """Draw the fit, and return the matplotlib Axes.

        Parameters
        ----------
        kind : {"cv", "path", "coef", "roc"}, optional
            The held-out score against log lambda; the coefficients' traces; the chosen model's
            coefficients; or, for the binomial family, the ROC curve of held-out predictions. By
            default, the first of these that the fit has.
        ax : Axes, optional
        xvar : {"lambda", "norm", "dev"}
            What ``"path"`` is drawn against: log lambda, the L1 norm, or the explained deviance.
        standardize : bool
            Whether to multiply each coefficient by its column's standard deviation.
        """
        from penreg.models.penalized.plots import draw

        return draw(self, kind, ax, xvar, standardize)

    def __repr__(self) -> str:
        return summary.one_line(self)

    def remarks(self) -> list[str]:
        return notes.remarks(self)

    def named_choice(self, name: str) -> Choice:
        """Where the min or 1se choice lies, under any of its spellings."""
        short, known = name.replace("_", ".").removeprefix("lambda."), ("1se", "min")
        if short not in known:
            advice = suggestion(short, known)
            if short in ("aic", "bic", "cp"):
                advice = f" For that criterion, use fit.at(fit.criteria[{short!r}].idxmin())."
            raise PenregError(f"at() takes '1se', 'min' or a lambda, not {name!r}.{advice}")
        if not self.choices:
            raise PenregError(
                f"This fit has no {short!r} choice, since it was not validated: it had cv=None or "
                "a single lam. Pass at() a lambda, or fit again with validation."
            )
        return next(choice for choice in self.choices if choice.name == short)

    def _blend(self, gamma: float) -> int:
        if self.relaxation is None:
            raise PenregError("gamma applies only to a fit with relax=True.")
        gammas = self.relaxation.gammas
        if not isinstance(gamma, Real) or gamma not in gammas:
            raise PenregError(
                f"gamma must be one of those fitted, {gammas}, not {gamma!r}. For others, fit "
                "with a list of them, as in relax=[0, 0.1, 1]."
            )
        return gammas.index(gamma)

    def blended(self, blend: int) -> Self:
        """The result for another gamma, with no lambda chosen yet."""
        if self.relaxation is None or blend == self.blend:
            return self
        paths, validations = self.relaxation.paths, self.relaxation.validations
        validation = validations[blend] if validations else None
        return replace(self, solution=paths[blend], validation=validation, point=None, blend=blend)

    def _solved_at(self, lam: float) -> Self:
        data, relaxation = self._data("A lambda that is not on the grid"), self.relaxation
        problem = Problem(self.family, self.penalty, (self.gamma,) if self.gamma < 1 else ())
        rows = self.training.rows("at(0)") if lam == 0 and self.training.design else None
        with working():
            point, refits = problem.solved(data, Grid(np.array([lam])), rows)
            separating = (*self.separating, *problem.separating(data, point))
            if relaxation and refits is not None:
                point = problem.blends(data, point, refits)[0]
                lacking = (lam,) * (not len(refits))
                relaxation = replace(relaxation, unrelaxed=relaxation.unrelaxed + lacking)
        moved = replace(self, point=point, choice="", separating=separating, relaxation=relaxation)
        for sentence in notes.troubles(moved, point):
            warn(sentence)
        return moved

    def df_of(self, path: Path) -> Floats:
        count = smoother.free_count(path)
        if path.df is not None or self.penalty.mix == 1 or self.gamma == 0:
            return count if path.df is None else path.df
        if self.known_df is not None:
            return np.array([self.known_df[self.gamma, lam] for lam in path.tuning.tolist()])
        data = self._data("Counting the degrees of freedom")
        with working():
            trace = smoother.smoother_trace(data, self.family, self.penalty, path)
        if np.isnan(trace).any():
            warn(
                f"The degrees of freedom are NaN where they would take a matrix of over "
                f"{smoother.LARGEST:,} rows and columns."
            )
        if self.relaxation is None:
            return trace
        gamma = np.where(np.isin(path.tuning, self.relaxation.unrelaxed), 1, self.gamma)
        return gamma * trace + (1 - gamma) * count

    def _criteria(self, path: Path) -> Criteria:
        if self.family == GAUSSIAN:
            return super()._criteria(path)
        intercepts = self.training.spec.intercept * max(path.intercepts[0].size - 1, 1)
        sums = path.deviance, self.df_of(path), path.null_deviance
        return DevianceCriteria(*sums, self.nobs, intercepts, saturated=self.saturated)
