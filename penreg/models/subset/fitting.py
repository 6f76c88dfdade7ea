"""From prepared data and checked options to the subsets, their validation and the result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.errors import PenregError
from penreg.core.moments import Data, shape
from penreg.core.path import Path
from penreg.core.spec import DesignSpec
from penreg.core.validation import Validation
from penreg.models.columns import chosen_columns
from penreg.models.subset.results import SubsetResults
from penreg.models.training import Training
from penreg.solvers.subsets.greedy import Candidates
from penreg.solvers.subsets.search import METHODS, Search, subset_count, subset_path
from penreg.solvers.triangle import EXACT, Triangle
from penreg.tuning.split import Split
from penreg.tuning.validate import cross_validate

#: The most subsets that an exhaustive search may cover. Bounds rule out nearly all of them unseen,
#: but only where there are more rows than columns.
MOST_SUBSETS, MOST_UNBOUNDED = 1e25, 1e11


@dataclass(frozen=True, eq=False)
class SubsetOptions:
    """The checked arguments of a model. The forced columns are checked once they are known."""

    method: str
    max_size: int | None
    force_in: Any = None
    keep_terms: bool = False
    force_out: Any = None

    @staticmethod
    def checked(method: str, max_size: Any, force_in: Any, keep_terms: Any) -> "SubsetOptions":
        """From the arguments as the user gave them."""
        return SubsetOptions(
            checks.one_of("method", method, METHODS),
            None if max_size is None else checks.count("max_size", max_size, 1),
            force_in,
            checks.flag("keep_terms", keep_terms),
        )


def fit_subsets(
    training: Training, split: Split, options: SubsetOptions, seed: int = 1
) -> SubsetResults:
    """Search the whole data, and again inside each fold. The result stands at the least BIC."""
    spec = training.spec
    search = plan(spec, training.tally.used, options, seed)
    split, triangle = _factored(split, spec.intercept)
    subsets = search.subsets(triangle)
    if not subsets:
        raise PenregError(
            f"force_in holds more columns than max_size={options.max_size}, which counts them too."
        )
    path, full = subset_path(triangle, subsets), triangle.solve()
    variance = full.variance * (full.rss > EXACT * triangle.tss)
    constant = triangle.norms <= triangle.floors
    return SubsetResults(
        training=training,
        solution=path,
        point=None,
        validation=_validate(split, search, path, spec.intercept) if split.n_folds else None,
        moments=split.whole if split.rows is None else None,  # type: ignore[arg-type]
        noise=variance if triangle.width < triangle.count else np.nan,
        method=options.method,
        members=search.members(subsets),
        forced=search.candidates.forced,
        rank=int((~search.barred[full.kept]).sum()),
        constant=np.flatnonzero(constant),
        dependent=full.aliased[~constant[full.aliased]],
    ).at("bic")


def plan(spec: DesignSpec, n: int, options: SubsetOptions, seed: int = 1) -> Search:
    """The search for `n` rows, unless it is impossible or past the limit."""
    p = len(spec.names)
    if not p:
        raise PenregError("The model has no predictors to choose among.")
    groups = np.arange(p)
    if options.keep_terms:
        groups = np.repeat(np.arange(len(spec.terms)), [t.stop - t.start for t in spec.terms])
    forced = np.isin(groups, groups[chosen_columns("force_in", options.force_in, spec)])
    barred = chosen_columns("force_out", options.force_out, spec)
    if (both := forced & barred).any():
        raise PenregError(f"{spec.names[both.argmax()]!r} is in both force_in and force_out.")
    most = n - spec.intercept
    largest = min(options.max_size or p, p, most)
    if options.method == "backward" and p > most:
        raise PenregError(
            f"A backward search starts from all {p:,} columns, which {n:,} rows cannot fit. "
            "Use method='forward' or method='swap'."
        )
    if options.method == "exhaustive":
        limit = MOST_SUBSETS if p < most else MOST_UNBOUNDED
        _check_work(len(np.unique(groups[~(forced | barred)])), int(forced.sum()), largest, limit)
    return Search(Candidates(groups, forced), barred, options.method, largest, seed=seed)


def _check_work(free: int, forced: int, largest: int, limit: float) -> None:
    room = next((k for k in range(largest - forced + 1) if subset_count(free, k) > limit), None)
    if room is not None:
        why = " without more rows than columns" if limit == MOST_UNBOUNDED else ""
        raise PenregError(
            f"An exhaustive search of {free:,} candidates up to size {largest:,} is past the limit "
            f"of {limit:.0e} subsets{why}. Set max_size (nvmax in penreg.r) to {forced + room - 1} "
            "or less, or use method='swap' or method='forward', or the lasso."
        )


def _factored(split: Split, intercept: bool) -> tuple[Split, Triangle]:
    """The whole factor, and the split with moments if those keep enough digits for the folds."""
    if split.n_folds and (found := split.factored()):
        brief, triangle = found
        return brief, triangle.with_intercept(intercept)
    return split, Triangle.of(split.whole, intercept)


def _validate(split: Split, search: Search, path: Path, intercept: bool) -> Validation:
    n, p = shape(split.whole)
    search = replace(search, largest=int(path.tuning[-1]))

    def fit(data: Data) -> Path:
        triangle = Triangle.of(data, intercept)
        found = subset_path(triangle, search.subsets(triangle))
        # A fold of lower rank lacks some sizes; its next smaller subset stands in.
        return found.select(np.maximum(found.tuning.searchsorted(path.tuning, "right") - 1, 0))

    # Brief searches hold the interpreter, so threads would only slow them.
    heavy = (search.method == "exhaustive" and p > 30) or p * min(n, p) > 1e5 or n * p > 1e6
    return cross_validate(split, fit, seconds=float(heavy))
