"""What a result remembers of the data that it was fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.design import Design, Tally
from penreg.core.errors import DataError, PenregError
from penreg.core.responses import require_one_offset
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.tuning.folds import Folds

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


def require_variation(design: Design) -> None:
    """Refuse a numeric response that leaves nothing to explain."""
    rows = design.rows
    require_one_offset(rows)
    y = rows.y if rows.weights is None else rows.y[rows.weights > 0]
    if rows.offset is None:
        if y.min() == y.max():
            raise nothing_to_explain(design.spec, y.flat[0], len(y))
    elif np.ptp(rows.target[rows.w > 0]) <= _ROUNDING * np.abs(y).max():
        raise nothing_to_explain(design.spec, 0, len(y))


def nothing_to_explain(spec: DesignSpec, value: float, n: int) -> DataError:
    """The error for a response that has one value in all `n` rows."""
    what = (
        ", less its offset, is the same" if spec.offsets or spec.needs_offset else f" is {value:g}"
    )
    return DataError(
        f"The response {spec.response}{what} in every row used ({n:,}), so there is "
        "nothing to explain."
    )
