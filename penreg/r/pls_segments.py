"""The pls package's ways of dividing rows into segments."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.errors import PenregError, warn
from penreg.r.state import stream
from penreg.tuning.folds import Folds


@dataclass(frozen=True)
class Segments:
    """The arguments that decide the folds."""

    validation: str
    segments: Any
    kind: str
    length: int | None

    def __post_init__(self) -> None:
        checks.one_of("validation", self.validation, ("none", "CV", "LOO"))
        checks.one_of("segment_type", self.kind, ("random", "consecutive", "interleaved"))
        default = self.segments is None and self.length is None and self.kind == "random"
        if self.validation != "CV" and not default:
            raise PenregError('segments, segment_type and length_seg need validation="CV".')

    def folds(self, n: int) -> tuple[Folds | None, str]:
        """The folds of `n` rows, and R's word for them."""
        if self.validation == "none":
            return None, ""
        if self.validation == "LOO":
            return Folds.from_codes(np.arange(n)), "leave-one-out"
        if isinstance(self.segments, list | tuple | np.ndarray | pd.Series):
            return self._supplied(n), "user supplied"
        count = self._count(n)
        if self.kind == "random":
            folds = Folds.drawn(n, count, stream(), "pls")
        else:
            codes = np.arange(n) % count
            folds = Folds.from_codes(np.sort(codes) if self.kind == "consecutive" else codes)
        return folds, "leave-one-out" if len(folds) == n else self.kind

    def _count(self, n: int) -> int:
        if self.length is None:
            return checks.count("segments", 10 if self.segments is None else self.segments, 2)
        length = checks.count("length_seg", self.length, 1, n - 1)
        if n % length:
            warn(f"length_seg={length} does not divide the {n} rows, so some segments are shorter.")
        return -(-n // length)

    def _supplied(self, n: int) -> Folds:
        tests = [np.ravel(segment) for segment in self.segments]
        rows = np.concatenate([np.arange(0), *tests])
        if (
            len(tests) < 2
            or not all(map(len, tests))
            or not np.array_equal(np.sort(rows), range(n))
        ):
            raise PenregError(
                f"segments must be two or more lists that together hold each position from 0 to "
                f"{n - 1} once. They count the {n} rows that the fit uses."
            )
        return Folds(tuple(test.astype(np.intp) for test in tests), np.arange(1, len(tests) + 1))
