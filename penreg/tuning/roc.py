"""The ROC curve of held-out predictions, in a form small enough to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.tuning.folds import Folds
from penreg.tuning.measures import area, roc

_MOST_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Curve:
    """False and true positive rates, thinned for drawing, and the area under the whole curve."""

    false: Floats
    true: Floats
    area: float


def held_out_curve(rows: Rows, folds: Folds, paths: Sequence[Path], point: int) -> Curve:
    """Pool what each fold's model at position `point` predicts for the rows that it left out."""
    pairs = zip(paths, folds.tests, strict=True)
    eta = [path.select([point]).link(rows.x, rows.offset, test)[:, 0] for path, test in pairs]
    at = np.concatenate(folds.tests)
    false, true = roc(rows.y[at], np.concatenate(eta), rows.w[at])
    whole = area(false, true)
    if len(false) > _MOST_POINTS:
        kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, _MOST_POINTS)))
        false, true = false.take(kept, mode="clip"), true.take(kept, mode="clip")
    return Curve(false, true, whole)
