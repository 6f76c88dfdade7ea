"""One penalised problem, to be solved on all the rows, on a fold, or at another lambda."""

from dataclasses import dataclass

import numpy as np

from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import Data
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import run
from penreg.solvers.elastic_net import path_seconds, solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.solvers.refit import refit
from penreg.tuning.relax import blend, measured

_NEAR_ZERO = 1e-3


@dataclass(frozen=True, eq=False)
class Problem:
    """`gammas` is empty unless the fit is relaxed."""

    family: Family
    penalty: Penalty
    gammas: tuple[float, ...] = ()

    def for_fold(self, data: Data, grid: Grid) -> Path:
        """Every model to be scored: the path, or its blend for each gamma in turn."""
        path = solve_path(data, self.family, self.penalty, grid)
        if not self.gammas:
            return path
        return blend(path, refit(data, self.family, self.penalty, path), self.gammas)

    def solved(self, data: Data, grid: Grid) -> tuple[Path, Path | None]:
        """The penalised path, and its refits if it is relaxed."""

        def solve() -> tuple[Path, Path | None]:
            path = solve_path(data, self.family, self.penalty, grid)
            return path, refit(data, self.family, self.penalty, path) if self.gammas else None

        return run(solve, self.seconds(data))

    def blends(self, data: Data, path: Path, refits: Path) -> list[Path]:
        """The relaxed path for each gamma."""
        return [measured(blend(path, refits, [g]), data, self.family) for g in self.gammas]

    def separating(self, data: Data, path: Path) -> tuple[float, ...]:
        """The lambdas near 0 at which only the penalty keeps the coefficients finite."""
        near = np.flatnonzero(path.tuning <= _NEAR_ZERO)
        if self.family == GAUSSIAN or not len(near):
            return ()
        from penreg.solvers.newton import separates

        assert isinstance(data, Rows)
        return tuple(path.tuning[near[separates(data, self.family, path.select(near))]].tolist())

    def seconds(self, data: Data) -> float:
        """A rough guess at the time of one solve."""
        return path_seconds(data) * (3 if self.gammas else 1)
