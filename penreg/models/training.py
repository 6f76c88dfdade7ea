"""From a user's data and `cv` to what a solver needs, and what a result remembers of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Ints
from penreg.core.design import Design, Tally
from penreg.core.errors import DataError, PenregError
from penreg.core.moments import Moments
from penreg.core.random import RandomStream
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.formula import FormulaInput, Input
from penreg.formula.selection import row_notes
from penreg.models.lazy import is_dask
from penreg.solvers.triangle import Triangle
from penreg.tuning.folds import Draw, Folds
from penreg.tuning.split import GROUPED_ROWS, Split

#: The spread, as a share of the response, that subtracting an offset can leave by itself.
_ROUNDING = 2 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Training:
    """What a fit was trained on.

    Attributes
    ----------
    notes : Sentences on the data, for the summary.
    log_weights : The sum of the logarithms of the weights.
    design, folds : None for a loaded result, and for data that was never in memory.
    """

    spec: DesignSpec
    tally: Tally
    notes: tuple[str, ...] = ()
    log_weights: float = 0.0
    design: Design | None = None
    folds: Folds | None = None

    @staticmethod
    def of(design: Design, folds: Folds | None = None) -> "Training":
        """The training of a fit to rows in memory."""
        weights = design.rows.weights
        logs = 0.0 if weights is None else float(np.log(weights[weights > 0]).sum())
        return Training(design.spec, design.tally, design.notes, logs, design, folds)

    def needed(self, purpose: str) -> Design:
        """The design, or an error saying that `purpose` cannot do without it."""
        if self.design is None:
            raise PenregError(
                f"{purpose} needs the training rows, which a loaded result and a fit to a Dask "
                "frame do not hold."
            )
        return self.design

    def rows(self, purpose: str) -> Rows:
        """The training rows, unchanged since the fit."""
        return self.needed(purpose).verified()

    def facts(self) -> list[tuple[str, Any]]:
        """The opening facts of a summary: the model, and what became of the rows."""
        spec, tally = self.spec, self.tally
        model = ("Formula", spec.formula) if spec.formula else ("Response", spec.response)
        facts = [model, ("Rows used", tally.used)]
        facts.append(("Rows dropped", tally.incomplete + tally.weightless))
        return facts + [("Rows outside subset", tally.excluded)] * bool(tally.excluded)

    def fold_labels(self) -> pd.Series:
        """Each kept row's fold; NaN for a row that no fold holds out."""
        design, folds = self.needed("folds"), self.folds
        assert folds
        labels = pd.api.extensions.take(folds.names, folds.codes(len(design.kept)), allow_fill=True)
        return pd.Series(labels, design.labels, name="fold")


def prepare(
    source: Input,
    cv: Any = None,
    seed: int = 1,
    *,
    response: str = "numeric",
    sparse: bool = False,
    draw: Draw = "glmnet",
    factored: bool = False,
) -> tuple[Training, Split]:
    """Build the design and its folds. `response` and `sparse` are as for ``Input.design``.

    A Dask frame gives no design, and a split that holds each fold's moments in place of rows.
    If `factored` and the columns are nearly dependent, it is read again for the moments' `root`.
    """
    if isinstance(cv, bool | np.bool_):
        raise PenregError(f"cv={cv} is not a fold count. Use cv=10, or cv=None for no validation.")
    if isinstance(source, FormulaInput) and is_dask(source.data):
        return _from_dask(source, cv, seed, response, factored)
    reserved = (cv,) if isinstance(cv, str) and cv != "loo" else ()
    design = source.design(response=response, reserved=reserved, sparse=sparse)
    if response == "numeric":
        require_variation(design)
    folds = None if cv is None else _folds(source, design, cv, seed, draw)
    return Training.of(design, folds), Split(design.rows, folds)


def require_variation(design: Design) -> None:
    """Refuse a numeric response that leaves nothing to explain."""
    rows = design.rows
    y = rows.y if rows.weights is None else rows.y[rows.weights > 0]
    if rows.offset is None:
        if y.min() == y.max():
            raise _nothing_to_explain(design.spec, y.flat[0], len(y))
    elif rows.offset.ndim > 1:
        raise DataError(f"The offset has {rows.offset.shape[1]} columns, but this fit takes one.")
    elif np.ptp(rows.target[rows.w > 0]) <= _ROUNDING * np.abs(y).max():
        raise _nothing_to_explain(design.spec, 0, len(y))


def require_gaussian(source: Input, family: str, measure: str | None) -> None:
    """Refuse what moments cannot give, before a Dask frame is read."""
    if not (isinstance(source, FormulaInput) and is_dask(source.data)):
        return
    advice = "Bring the rows, or a sample of them, into memory with compute()."
    if family != "gaussian":
        raise PenregError(f"family={family!r} cannot be fitted to a Dask frame. {advice}")
    if measure not in (None, "mse", "deviance"):
        raise PenregError(f"With a Dask frame, measure must be 'mse', not {measure!r}. {advice}")


def _nothing_to_explain(spec: DesignSpec, value: float, n: int) -> DataError:
    what = ", less its offset, is the same" if spec.offsets or spec.needs_offset else f" is {value:g}"
    return DataError(
        f"The response {spec.response}{what} in every row used ({n:,}), so there is "
        "nothing to explain."
    )


def _from_dask(
    source: FormulaInput, cv: Any, seed: int, response: str, factored: bool
) -> tuple[Training, Split]:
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
        raise _nothing_to_explain(spec, whole.mean[-1], tally.used)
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


def _folds(source: Input, design: Design, cv: Any, seed: int, draw: Draw) -> Folds:
    rows = design.rows
    n = len(rows.y)
    if isinstance(cv, str) and cv == "loo":
        return Folds.from_codes(np.arange(n))
    if isinstance(cv, Real):
        stream = RandomStream(seed)
        strata = rows.y if design.spec.classes and rows.y.ndim == 1 else None
        return Folds.drawn(n, checks.count("cv", cv, 2), stream, draw, strata)
    if hasattr(cv, "get_n_splits"):
        return _from_splitter(cv, design)
    if hasattr(cv, "__next__"):
        cv = list(cv)
    if isinstance(cv, list | tuple) and cv and isinstance(cv[0], list | tuple):
        return Folds.from_pairs(cv, design.kept, design.tally.given)
    return Folds.from_labels(source.per_row(cv, "cv", design))


def _from_splitter(splitter: Any, design: Design) -> Folds:
    # PredefinedSplit has an entry for each of the caller's rows, the dropped ones too.
    if hasattr(splitter, "test_fold"):
        return Folds.from_pairs(splitter.split(), design.kept, design.tally.given)
    n = len(design.kept)
    try:
        pairs = list(splitter.split(design.rows.x, design.rows.y))
    except ValueError as error:
        raise PenregError(
            f"cv={splitter!r:.60} cannot split the {n:,} rows used: {error} To give a splitter "
            "groups, pass cv=list(splitter.split(data, groups=...))."
        ) from error
    return Folds.from_pairs(pairs, np.arange(n), n)
