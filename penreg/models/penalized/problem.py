"""One penalised problem, to be solved on all the rows, on a fold, or at another lambda."""

from dataclasses import dataclass, replace

import numpy as np

from penreg.core.errors import PenregError
from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import Data, Moments
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.work import run
from penreg.solvers.elastic_net import path_seconds, solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.solvers.refit import refit
from penreg.solvers.triangle import Triangle
from penreg.tuning.relax import blend, measured

_NEAR_ZERO = 1e-3
#: Up to this variance inflation, cross-products keep about eight digits of a least-squares fit.
_MOST_INFLATION = 1e7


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

    def solved(self, data: Data, grid: Grid, rows: Rows | None) -> tuple[Path, Path | None]:
        """The penalised path, and its refits if it is relaxed. `rows` are those behind `data`."""

        def solve() -> tuple[Path, Path | None]:
            path = solve_path(data, self.family, self.penalty, grid)
            last = None
            if isinstance(data, Moments) and path.tuning[-1] == 0 and self._plain:
                # Cross-products hold half the digits of the rows, too few to agree with lm.
                free = replace(self.penalty, mix=1.0)
                last = solve_path(rows or _precise(data), self.family, free, Grid(np.zeros(1)))
                path = _ending_with(path, last)
            if not self.gammas:
                return path, None
            refits = refit(data, self.family, self.penalty, path)
            return path, _ending_with(refits, last) if last and 0 in refits.tuning else refits

        return run(solve, self.seconds(data))

    def blends(self, data: Data, path: Path, refits: Path) -> list[Path]:
        """The relaxed path for each gamma."""
        paths = [blend(path, refits, [gamma]) for gamma in self.gammas]
        return paths if self._plain else [measured(each, data, self.family) for each in paths]

    def separating(self, data: Data, path: Path) -> tuple[float, ...]:
        """The lambdas near 0 at which only the penalty keeps the coefficients finite."""
        near = np.flatnonzero(path.tuning <= _NEAR_ZERO)
        if self.family == GAUSSIAN or not len(near):
            return ()
        from penreg.solvers.glm.path import separates

        assert isinstance(data, Rows)
        return tuple(path.tuning[near[separates(data, self.family, path.select(near))]].tolist())

    def seconds(self, data: Data) -> float:
        """A rough guess at the time of one solve."""
        return path_seconds(data) * (3 if self.gammas else 1)

    @property
    def _plain(self) -> bool:
        """Whether the loss is squared error, and no coefficient has a limit."""
        return self.family == GAUSSIAN and self.penalty.lower is None and self.penalty.upper is None


def _precise(moments: Moments) -> Moments:
    """The moments of rows that are not at hand, if they keep enough digits for lambda 0."""
    if moments.root is None and Triangle.of(moments).inflation > _MOST_INFLATION:
        raise PenregError(
            "The variables are too nearly dependent to reach lambda 0 from this fit's "
            "cross-products. Fit again with lam=0, or use lm."
        )
    return moments


def _ending_with(path: Path, last: Path) -> Path:
    """A least-squares `path` whose final model, at lambda 0, is replaced."""
    coefs = np.hstack([path.dense()[:, :-1], last.dense()])
    return replace(
        path,
        intercepts=np.append(path.intercepts[:-1], last.intercepts),
        columns=np.arange(path.width),
        coefs=coefs,
        deviance=np.append(path.deviance[:-1], last.deviance),
        df=None if path.df is None else np.append(path.df[:-1], last.nonzero),
        unsolved=tuple(lam for lam in path.unsolved if lam),
    )
