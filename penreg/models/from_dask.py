"""A Dask frame, made into each fold's moments. Dask is imported only once one has been seen."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Ints
from penreg.core.errors import PenregError
from penreg.core.moments import Moments
from penreg.core.rows import Rows
from penreg.formula import FormulaInput, Input
from penreg.formula.selection import row_notes
from penreg.models.lazy import is_dask
from penreg.models.training import Training, nothing_to_explain
from penreg.solvers.triangle import Triangle
from penreg.tuning.folds import Folds
from penreg.tuning.split import GROUPED_ROWS, Split


def require_gaussian(source: Input, family: str, measure: str | None) -> None:
    """Refuse what moments cannot give, before a Dask frame is read."""
    if not (isinstance(source, FormulaInput) and is_dask(source.data)):
        return
    advice = "Bring the rows, or a sample of them, into memory with compute()."
    if family != "gaussian":
        raise PenregError(f"family={family!r} cannot be fitted to a Dask frame. {advice}")
    if measure not in (None, "mse", "deviance"):
        raise PenregError(f"With a Dask frame, measure must be 'mse', not {measure!r}. {advice}")


def prepare_dask(
    source: FormulaInput, cv: Any, seed: int, response: str, factored: bool
) -> tuple[Training, Split]:
    """`prepare`, for a Dask frame."""
    from penreg.cluster import Deal, Reading

    folds, labelled = cv, is_dask(cv) or (isinstance(cv, str) and cv != "loo")
    if isinstance(cv, Real):
        folds = Deal(checks.count("cv", cv, 2), checks.seed(seed))
    elif not (labelled or cv is None):
        raise PenregError(
            "With a Dask frame, cv must be a fold count, fold labels as a column's name or a Dask "
            f"Series, or None; not {repr(cv) if isinstance(cv, str) else type(cv).__name__}."
        )
    reading = Reading(source, folds, response)
    spec, (parts, tally, log_weights) = reading.spec, reading.totals()
    whole = Moments.merge(list(parts.values()))
    if response == "numeric" and not whole.cross[-1, -1]:
        raise nothing_to_explain(spec, whole.mean[-1], tally.used)
    labels = sorted(parts) if not labelled else _fold_labels(parts)
    # With fewer, the standard error is taken between rows, which moments do not keep apart.
    if cv is not None and tally.used < GROUPED_ROWS * (
        count := len(labels) if labelled else folds.folds
    ):
        raise PenregError(
            f"A Dask frame needs three rows a fold, but there are {tally.used:,} for {count:,} "
            "folds. Use fewer folds, or bring the rows into memory with compute()."
        )
    if factored and not Triangle.of(whole).well_conditioned:
        parts = reading.totals(_rooted).parts
    training = Training(spec, tally, row_notes(tally), log_weights)
    return training, Split(None, None, tuple(parts[label] for label in labels))


def _rooted(rows: Rows, groups: Sequence[Ints]) -> list[Moments]:
    triangles = (Triangle.of(rows.take(group)) for group in groups)
    return [Moments(t.count, t.weight, t.mean, t.r.T @ t.r, t.r) for t in triangles]


def _fold_labels(parts: dict[Any, Moments]) -> list[Any]:
    """The labels in the order of their folds, after the checks that they get in memory."""
    labels = np.fromiter(parts, object)
    rows = [parts[label].count if label is None else 1 for label in parts]
    return Folds.from_labels(np.repeat(labels, rows)).names.tolist()
