"""R's ``prcomp``, ``svd`` and ``rankMatrix``."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import DataError, listing
from penreg.core.work import run, working
from penreg.formula import ArrayInput
from penreg.models.components.scores import require_columns
from penreg.models.pca import PCAResults, fit_pca, matrix_source
from penreg.models.training import Training
from penreg.r.arguments import r_function, unsupported
from penreg.r.generics import method, plot, predict, summary
from penreg.r.objects import RFrame, RObject, RSeries, as_text
from penreg.r.state import settings
from penreg.report.components import IMPORTANCE, importance, importance_text
from penreg.report.rformat import EPSILON
from penreg.solvers.components.singular import numerical_rank


@dataclass(frozen=True, eq=False, repr=False)
class Prcomp(RObject):
    """The result of `prcomp`, with ``sdev``, ``rotation``, ``center``, ``scale`` and ``x``."""

    _result: PCAResults
    _centred: bool
    _scaled: bool

    def exact(self) -> PCAResults:
        """The result of `penreg.pca`, whose signs follow a rule and so may differ."""
        return self._result

    @property
    def sdev(self) -> RSeries:
        """The standard deviation along every principal axis."""
        return RSeries(self._result.deviations)

    @property
    def rotation(self) -> RFrame:
        """The loadings, a column a component."""
        return RFrame(self._signed.loadings)

    @property
    def center(self) -> RSeries | bool:
        """The means that were subtracted, or False."""
        return self._centred and self._by_column(self._result.components.centre[:-1])

    @property
    def scale(self) -> RSeries | bool:
        """What the columns were divided by, or False."""
        return self._scaled and self._by_column(self._result.components.divisors)

    @property
    def x(self) -> RFrame:
        """The scores."""
        return RFrame(self._signed.scores)

    def _by_column(self, values: Floats) -> RSeries:
        return RSeries(values, list(self._result.training.spec.names), copy=True)

    @cached_property
    def _signed(self) -> PCAResults:
        return self._result.with_lapack_signs()

    def _text(self) -> str:
        rotation, spec = self.rotation, self._result.training.spec
        p, k = rotation.shape
        if not (spec.named or spec.formula):
            rotation.index = [f"[{j},]".rjust(len(str(p)) + 3) for j in range(1, p + 1)]
        first = f"Standard deviations (1, .., p={len(self.sdev)}):\n{as_text(self.sdev)}"
        return f"{first}\n\nRotation (n x k) = ({p} x {k}):\n{as_text(rotation)}"


@dataclass(frozen=True, eq=False, repr=False)
class PrcompSummary(Prcomp):
    """The fields of the fit, and ``importance``."""

    @property
    def importance(self) -> RFrame:
        """Standard deviations, and shares of the variance rounded as R rounds them."""
        fit = self._result
        return RFrame(importance(fit.deviations, 5)[:, : fit.ncomp], list(IMPORTANCE), fit.heads)

    def _text(self) -> str:
        return importance_text(self._result.summary_table(settings().brief), settings().width)


@r_function
def prcomp(
    x: Any,
    data: Any = None,
    *,
    center: bool = True,
    scale_: bool = False,
    tol: float | None = None,
    rank_: int | None = None,
    subset: Any = None,
    scale: bool | None = None,
    rank: int | None = None,
    env: Mapping[str, Any] | None = None,
) -> Prcomp:
    """Principal components: R's ``prcomp``.

    Parameters
    ----------
    x : DataFrame, array or one-sided formula
    data : DataFrame, optional
        For a formula.
    center, scale_ : bool
    tol : float, optional
        Leave out components whose standard deviation is at most `tol` times the first's.
    rank_ : int, optional
        The most components to keep.
    subset, env
        As for `pcr`.
    scale, rank
        The same as `scale_` and `rank_`, since R code usually leaves off the final dot.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import prcomp
    >>> prcomp(datasets.load("SAT")[["expend", "ratio", "salary", "frac"]], scale=True).sdev
    [1] 1.5722751 1.0009077 0.6888276 0.2272693
    """
    center = checks.flag("center", center)
    scaled = checks.flag("scale_", scale_ if scale is None else scale)
    most = rank_ if rank is None else rank
    with working():
        design = matrix_source(x, data, None, subset, env).design(response="none")
        if not isinstance(x, str):
            _require_complete(design.tally.missing)
        fit = fit_pca(Training.of(design), None, center, scaled)
    kept = fit.ncomp if most is None else min(fit.ncomp, checks.count("rank_", most, 1))
    if tol is not None:
        floor = checks.number("tol", tol, 0, 1) * fit.deviations[0]
        kept = min(kept, max(1, int((fit.deviations > floor).sum())))
    return Prcomp(replace(fit, components=fit.components.first(kept)), center, scaled)


@method(summary, Prcomp)
def _summary(fit: Prcomp) -> PrcompSummary:
    return PrcompSummary(fit._result, fit._centred, fit._scaled)


@method(predict, Prcomp)
def _predict(fit: Prcomp, newdata: Any = None) -> RFrame:
    return fit.x if newdata is None else RFrame(fit._signed.transform(newdata))


@method(plot, Prcomp)
def _plot(fit: Prcomp, *, npcs: int = 10, ax: Any = None) -> Any:
    from penreg.report import plots

    variances = fit._result.deviations[: checks.count("npcs", npcs, 1)] ** 2
    ax = plots.axes(ax)
    ax.bar([str(k + 1) for k in range(len(variances))], variances, color="0.7")
    ax.set(xlabel="Component", ylabel="Variances")
    return ax


@dataclass(frozen=True, eq=False, repr=False)
class Svd(RObject):
    """The singular values ``d``, and the singular vectors as the columns of ``u`` and ``v``."""

    d: Floats
    u: Floats | None
    v: Floats | None

    def _text(self) -> str:
        fields = ((name, value) for name, value in vars(self).items() if value is not None)
        return "\n".join(f"${name}\n{as_text(value)}\n" for name, value in fields)


@r_function
def svd(x: Any, nu: int | None = None, nv: int | None = None) -> Svd:
    """The singular value decomposition, ``x = u @ np.diag(d) @ v.T``: R's ``svd``.

    Parameters
    ----------
    x : array or DataFrame
    nu, nv : int, optional
        How many left and right singular vectors to give; by default, one for each value.

    Examples
    --------
    >>> from penreg.r import svd
    >>> svd([[1, 2], [-3, -1]]).d.round(6)
    array([3.618034, 1.381966])
    """
    matrix = _matrix(x)
    (n, p), size = matrix.shape, min(matrix.shape)
    nu = size if nu is None else checks.count("nu", nu, 0, n)
    nv = size if nv is None else checks.count("nv", nv, 0, p)
    u, d, vt = run(lambda: np.linalg.svd(matrix, max(nu, nv) > size), 1e-9 * size * n * p)
    return Svd(d, u[:, :nu] if nu else None, vt[:nv].T if nv else None)


class Rank(int):
    """A whole number that prints with the attributes that R gives a rank."""

    tol: float

    def __repr__(self) -> str:
        notes = {"method": "tolNorm2", "useGrad": False, "tol": self.tol}
        lines = [f'attr(,"{name}")\n{as_text(value)}' for name, value in notes.items()]
        return "\n".join([as_text(int(self)), *lines])

    def __format__(self, spec: str) -> str:
        return format(int(self), spec)


@r_function
def rankMatrix(x: Any, tol: float | None = None, method: str = "tolNorm2") -> Rank:
    """The numerical rank of a matrix: R's ``Matrix::rankMatrix``.

    Parameters
    ----------
    x : array or DataFrame
    tol : float, optional
        Singular values below this share of the largest do not count. By default it is the
        longer side of `x` times the machine's precision.
    method : {"tolNorm2"}

    Examples
    --------
    >>> from penreg.r import rankMatrix
    >>> int(rankMatrix([[1, 2, 3], [2, 4, 6]]))
    1
    """
    if method != "tolNorm2":
        raise unsupported("rankMatrix", f'method="{method}"', 'It has "tolNorm2", the default.')
    matrix = _matrix(x)
    share = max(matrix.shape) * EPSILON if tol is None else checks.number("tol", tol, 0)
    rank = Rank(run(lambda: numerical_rank(matrix, share), 5e-10 * min(matrix.shape) * matrix.size))
    rank.tol = share
    return rank


def _matrix(x: Any) -> Floats:
    design = ArrayInput(None, x, called=("y", "x")).design(response="none")
    _require_complete(design.tally.missing)
    require_columns(design.spec)
    return design.rows.x


def _require_complete(missing: tuple[tuple[str, int], ...]) -> None:
    if missing:
        names = listing(name for name, _ in missing)
        raise DataError(f"x has missing values, in {names}. Use na_omit(x) to drop those rows.")
