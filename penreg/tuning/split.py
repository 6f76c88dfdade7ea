"""Data divided into folds, handed to a solver as rows or as moments."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from penreg.core.arrays import Ints
from penreg.core.moments import Data, Moments, grouped
from penreg.core.rows import Rows
from penreg.core.work import checkpoint, parallel, ranges
from penreg.solvers.triangle import Triangle
from penreg.tuning.folds import Folds

R = TypeVar("R")

#: With more folds than this, neighbours share one stored `Moments`.
_MOST_PARTS = 16
#: With fewer rows a fold than this, cv.glmnet takes the standard error between rows.
GROUPED_ROWS = 3


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold, as its fit sees it.

    Attributes
    ----------
    number : Its position among the folds.
    train : Moments, or all the rows with weight zero on those held out.
    positions : The held-out rows; None when the rows are not in memory.
    test : Their moments, where those are at hand.
    """

    number: int
    train: Data
    positions: Ints | None
    test: Moments | None = None


@dataclass(frozen=True, eq=False)
class Split:
    """All the data of a fit, and its folds if it has any.

    Attributes
    ----------
    rows : None for data that is not in memory, which has one of `parts` for each fold.
    parts : Moments that together cover the rows; empty while the fit works on rows.
    """

    rows: Rows | None
    folds: Folds | None = None
    parts: tuple[Moments, ...] = ()

    @property
    def n_folds(self) -> int:
        """0 when there is no validation."""
        if self.rows is None:
            return len(self.parts) if len(self.parts) > 1 else 0
        return len(self.folds) if self.folds else 0

    @property
    def grouped(self) -> bool:
        """Whether the standard error is between folds, and not between rows."""
        return self.rows is None or len(self.rows.y) >= GROUPED_ROWS * self.n_folds

    @cached_property
    def whole(self) -> Data:
        """The data for the reported fit."""
        return self.rows if self.rows and not self.parts else Moments.merge(self.parts)

    def undivided(self) -> "Split":
        """The same data without folds."""
        return Split(self.rows, None, (Moments.merge(self.parts),) if self.parts else ())

    def by_moments(self) -> "Split":
        """The same split after one pass over the rows, which no fold then needs to repeat."""
        if self.rows is None or self.parts:
            return self
        if self.folds is None or self.folds.trains is not None:
            return Split(self.rows, self.folds, (Moments.of(self.rows),))
        groups = [self._held_out(run) for run in self._runs]
        return Split(self.rows, self.folds, tuple(grouped(self.rows, groups)))

    def factored(self) -> tuple["Split", Triangle] | None:
        """`by_moments` and its centred factor, if the rows are tall and moments keep the digits."""
        if self.rows is None or len(self.rows.y) <= 2 * self.rows.x.shape[1]:
            return None
        brief = self.by_moments()
        triangle = Triangle.of(brief.whole)
        return (brief, triangle) if triangle.well_conditioned else None

    def map(self, function: Callable[[Fold], R], seconds: float) -> list[R]:
        """`function` of each fold, in order and in parallel. `seconds` guesses at one call."""

        def one_run(part: int) -> list[R]:
            run, results = self._runs[part], []
            for fold in self._folds_of(part):
                results.append(function(fold))
                checkpoint(len(results) / len(run))
            return results

        done = parallel(one_run, range(len(self._runs)), seconds * self.n_folds)
        return [result for results in done for result in results]

    @cached_property
    def _runs(self) -> list[range]:
        n = self.n_folds
        count = n if self.rows is None else min(n, _MOST_PARTS)
        return [range(n)[part] for part in ranges(n, count)]

    def _held_out(self, run: range) -> Ints:
        assert self.folds
        tests = self.folds.tests[run.start : run.stop]
        return tests[0] if len(tests) == 1 else np.sort(np.concatenate(tests))

    def _folds_of(self, part: int) -> Iterator[Fold]:
        rows, folds, run = self.rows, self.folds, self._runs[part]
        if rows and folds and (not self.parts or folds.trains is not None):
            for k in run:
                train = folds.train(k, len(rows.y))
                data = Moments.of(rows, train) if self.parts else rows.only(train)
                yield Fold(k, data, folds.tests[k])
            return
        others = Moments.merge(self.parts[:part] + self.parts[part + 1 :])
        if len(run) == 1:
            yield Fold(run[0], others, folds.tests[run[0]] if folds else None, self.parts[part])
        else:
            yield from self._halved(run, others)

    def _halved(self, run: range, outside: Moments) -> Iterator[Fold]:
        """Each half of a run trains on the other half too, so few moments are alive at once."""
        assert self.rows
        if len(run) == 1:
            yield Fold(run[0], outside, self._held_out(run))
            return
        halves = run[: len(run) // 2], run[len(run) // 2 :]
        for half, other in (halves, halves[::-1]):
            joined = Moments.merge([outside, Moments.of(self.rows, self._held_out(other))])
            yield from self._halved(half, joined)
