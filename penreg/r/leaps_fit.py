"""R's ``regsubsets``, from the leaps package, and its result."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Bools, Ints
from penreg.core.errors import PenregError, listing, warn
from penreg.core.path import Path
from penreg.core.work import working
from penreg.formula import ArrayInput, FormulaInput, Input
from penreg.models.subset import SubsetResults
from penreg.models.subset.fitting import SubsetOptions, fit_subsets, plan
from penreg.models.training import Training, require_variation
from penreg.r.arguments import abbreviated, r_function, unsupported
from penreg.r.calls import Called, deparsed, keeps_call
from penreg.r.objects import RFrame
from penreg.solvers.subsets.search import Search, subset_path
from penreg.solvers.triangle import Triangle
from penreg.tuning.split import Split

#: The search keeps this many subsets of each size at most.
MOST_BEST = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Regsubsets(Called):
    """The result of `regsubsets`. Its `summary` has the subsets and their criteria."""

    method: str
    nbest: int
    _training: Training
    _options: SubsetOptions
    _search: Search
    #: The subsets' fits, by size and then by rank, and (subsets, p) the columns of each.
    _path: Path
    _members: Bools
    #: The residual sum of squares with every column.
    _full_rss: float

    def exact(self) -> SubsetResults:
        """The result of `penreg.best_subset` for the same rows, method and sizes."""
        with working():
            return fit_subsets(self._training, Split(self._training.rows("exact()")), self._options)

    @property
    def xnames(self) -> list[str]:
        """The columns' names in leaps' order: the intercept, those forced in, and then the rest."""
        spec = self._training.spec
        return ["(Intercept)"] * spec.intercept + [spec.names[j] for j in self._order]

    @property
    def _order(self) -> Ints:
        forced, barred = self._search.candidates.forced, self._search.barred
        return np.argsort(barred.astype(int) - forced, kind="stable")

    @property
    def _ids(self) -> Ints:
        """What a subset goes by: its size, or with several of each size, its row from 1."""
        return self._path.tuning.astype(int) if self.nbest == 1 else np.arange(len(self._path)) + 1

    def _after(self, call: str) -> "Regsubsets":
        formula = self._training.spec.formula
        rest = re.sub(r'(?s)^.*?"(?=, [a-z.]+ = )|, (y = y|data = data)', "", call)
        return replace(self, call=f"regsubsets.formula({formula}, data{rest}" if formula else "")

    def _text(self) -> str:
        spec, order, search = self._training.spec, self._order, self._search
        flags = {"Forced in": search.candidates.forced[order], "Forced out": search.barred[order]}
        lines = [
            "Subset selection object",
            *[f"Call: {deparsed(self.call)}"] * bool(self.call),
            f"{len(order)} Variables " + " (and intercept)" * spec.intercept,
            repr(RFrame(flags, self.xnames[spec.intercept :])),
            f"{self.nbest} subsets of each size up to {self._path.tuning[-1]}",
            f"Selection Algorithm: {self.method}",
        ]
        return "\n".join(lines)


@r_function
@keeps_call
def regsubsets(
    x: Any,
    y: Any = None,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> Regsubsets:
    """The best subsets of each size: R's ``leaps::regsubsets``.

    Parameters
    ----------
    x, y : a formula and its data, or a matrix and a response
        The data may be given as `data` instead.
    weights : str, Series or array, optional
    nbest : int
        How many subsets of each size an exhaustive search keeps.
    nvmax : int or None
        The largest size. None means every size.
    force_in, force_out : names, positions from 0 or a mask, optional
    intercept : bool
    method : {"exhaustive", "forward", "backward"}
    really_big : bool
        Not needed here, where the limit is on the work and not on the number of columns.
    subset : positions from 0, mask or str, optional
    env : dict, optional
        Outside values and functions that the formula names.

    Returns
    -------
    Regsubsets
        ``summary(fit)`` has ``which``, ``outmat``, ``rss``, ``rsq``, ``adjr2``, ``cp`` and ``bic``.
        ``coef(fit, id)`` and ``predict(fit, newdata, id)`` take a size, or with ``nbest`` above 1,
        a row of the summary counted from 1. ``plot(fit, scale="bic")`` maps the subsets.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import coef, regsubsets, summary
    >>> fit = regsubsets("Salary ~ .", datasets.load("Hitters"), nvmax=19)
    >>> int(summary(fit).bic.idxmin())
    6
    >>> coef(fit, 2)
    (Intercept)        Hits        CRBI
    -47.9559022   3.3008446   0.6898994
    """
    method = abbreviated("method", method, ("exhaustive", "backward", "forward", "seqrep"))
    nbest = checks.count("nbest", nbest, 1, MOST_BEST)
    if method == "seqrep":
        raise unsupported("regsubsets", 'method="seqrep"', 'penreg.best_subset has method="swap".')
    if nbest > 1 and method != "exhaustive":
        raise unsupported("regsubsets", f'nbest above 1 with method="{method}"')
    checks.flag("really_big", really_big)
    largest = None if nvmax is None else checks.count("nvmax", nvmax, 1)
    options = SubsetOptions(method, largest, force_in, force_out=force_out)
    with working():
        design = _source(x, y, data, weights, subset, env).design()
        require_variation(design)
        if not checks.flag("intercept", intercept):
            design = replace(design, spec=replace(design.spec, intercept=False))
        return _searched(Training.of(design), options, nbest)


def _source(x: Any, y: Any, data: Any, weights: Any, subset: Any, env: Any) -> Input:
    if isinstance(x, str) and (y is None) != (data is None):
        return FormulaInput(x, y if data is None else data, weights, None, subset, env)
    if isinstance(x, str) or y is None or data is not None or env is not None:
        raise PenregError("regsubsets() takes a formula and its data, or a matrix x and its y.")
    return ArrayInput(y, x, weights, None, subset, called=("y", "x"))


def _searched(training: Training, options: SubsetOptions, nbest: int) -> Regsubsets:
    spec = training.spec
    search = replace(plan(spec, training.tally.used, options), count=nbest)
    triangle = Triangle.of(training.rows("regsubsets()"), spec.intercept)
    # leaps lists only the subsets that add to the forced columns.
    forced = set(np.flatnonzero(search.candidates.forced))
    subsets = [one for one in search.subsets(triangle) if not forced.issuperset(one.columns)]
    if not subsets:
        raise PenregError(
            "There is no column to choose. Those of force_in count towards nvmax, and constant "
            "ones and those of force_out are never used."
        )
    full = triangle.solve()
    if len(full.aliased) and full.df_resid:
        names = listing(spec.names[j] for j in full.aliased)
        warn(f"Linear dependencies found: {names} can be made from earlier columns.")
    path, members = subset_path(triangle, subsets), search.members(subsets)
    return Regsubsets("", options.method, nbest, training, options, search, path, members, full.rss)
