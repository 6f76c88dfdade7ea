"""The search itself: the best single move, again and again, on one updated factorisation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import PenregError
from penreg.core.work import checkpoint
from penreg.models.lm.results import Move
from penreg.models.step.pool import Pool
from penreg.models.step.scope import Product, Scope, Terms
from penreg.solvers.subsets.updating import Updating
from penreg.solvers.triangle import EXACT
from penreg.tuning.criteria import Criteria

#: Scores this close differ only by rounding, so the first in the table wins.
_TIE = 1e-9
#: As in R, the search ends if a move has raised the score by this much.
_WORSE = 1e-7


class Table(NamedTuple):
    """The present model, then each move from it: the drops, then the additions.

    Attributes
    ----------
    terms : The term of each move.
    df : How much each row changes the rank, with its sign.
    """

    terms: list[Product]
    drops: int
    df: Ints
    rss: Floats
    scores: Floats

    def change(self, row: int) -> str:
        """R's name for a row."""
        if not row:
            return "<none>"
        return ("- " if row <= self.drops else "+ ") + ":".join(self.terms[row - 1])

    @property
    def redundant(self) -> list[int]:
        """The rows that drop a term whose columns all depend on the others."""
        return (1 + np.flatnonzero(self.df[1 : 1 + self.drops] == 0)).tolist()

    @property
    def ranked(self) -> list[int]:
        """The present model and the moves that change the rank, from the best."""
        rows = np.flatnonzero((self.df != 0) | (np.arange(len(self.df)) == 0))
        rows = rows[self.scores[rows].argsort(kind="stable")]
        scores = self.scores[rows]
        level = np.cumsum(np.diff(scores, prepend=scores[0]) > _TIE * (1 + np.abs(scores)))
        return rows[np.lexsort((rows, level))].tolist()


@dataclass(frozen=True, eq=False)
class Visit:
    """A model on the way. `table` is None if the search had no moves left to weigh."""

    model: Terms
    move: Move
    table: Table | None


def walk(
    pool: Pool, start: Terms, scope: Scope, score: Callable[[Criteria], Floats], most: float
) -> Iterator[Visit]:
    """The starting model, and the one after each of at most `most` moves."""
    state, model, change, best = _State(pool, score), start, "", np.inf
    seen: set[frozenset[frozenset[str]]] = set()
    while True:
        checkpoint()
        drops, additions = scope.drops(model), scope.additions(model)
        table = state.table(model, drops, additions)
        if not seen and state.df_resid <= 0:
            raise PenregError(
                f"The starting model passes through all {pool.triangle.count:,} rows, so no move "
                "can improve on it. Start from a smaller one, or use direction='forward'."
            )
        move = Move(change, state.df_resid, float(table.rss[0]), float(table.scores[0]))
        # A term's coding can change with the model, so a move may not gain what it promised.
        if move.score > best + _WORSE:
            return
        best = move.score
        spent = len(seen) >= most or not table.terms or frozenset(model.keys) in seen
        yield Visit(model, move, None if spent else table)
        seen.add(frozenset(model.keys))
        if spent or not (row := table.redundant[-1] if table.redundant else table.ranked[0]):
            return
        model, change = model.changed(table.terms[row - 1]), table.change(row)


class _State:
    """The least-squares fit of the present model."""

    def __init__(self, pool: Pool, score: Callable[[Criteria], Floats]) -> None:
        self.pool, self.score = pool, score
        self.fit: Updating | None = None
        self.df_resid = 0

    def table(self, model: Terms, drops: list[Product], additions: list[Product]) -> Table:
        """Move to `model`, and weigh each way out of it."""
        # As in R, the additions are coded in the model that holds them all.
        widened = sorted([*model.named, *additions], key=len)
        entering = dict(zip(widened, self.pool.columns(widened), strict=True)) if additions else {}
        held = dict(zip(model.named, self.pool.columns(model.named), strict=True))
        fit, spares = self._fitted([column for block in held.values() for column in block])
        rows = [(0.0, 0), *_losses(fit, [held[term] for term in drops], spares)]
        rows += _gains(fit, [entering[term] for term in additions])
        changes, df = np.array(rows).T
        triangle = self.pool.triangle
        self.df_resid = triangle.count - triangle.intercept - len(fit.active)
        # A model that passes through every row would win every time, and mean nothing.
        df[df >= max(self.df_resid, 1)] = 0
        rss = np.maximum(fit.rss + changes, EXACT) * triangle.tss
        criteria = Criteria(
            rss, len(fit.active) + df, triangle.tss, triangle.count, triangle.intercept
        )
        return Table([*drops, *additions], len(drops), df.astype(int), rss, self.score(criteria))

    def _fitted(self, columns: list[int]) -> tuple[Updating, list[int]]:
        """The fit of these columns, and those of them that depend on the rest."""
        fit, triangle = self.fit, self.pool.triangle
        if fit is None or fit.table.shape[1] <= triangle.width:
            fit = self.fit = Updating(triangle, columns)
        for column in sorted(set(fit.active).difference(columns)):
            fit.drop(column)
        active = set(fit.active)
        return fit, [column for column in columns if not (column in active or fit.add(column))]


def _losses(fit: Updating, blocks: list[range], spares: list[int]) -> list[tuple[float, int]]:
    """What dropping each block does to the RSS and the rank."""
    alone = dict(zip(fit.active, fit.losses().tolist(), strict=True)) if blocks else {}
    rows = []
    for block in blocks:
        if len(block) == 1 and not spares:
            rows.append((alone[block[0]], -1))
        else:
            checkpoint()
            loss, rank = fit.loss(block, [column for column in spares if column not in block])
            rows.append((loss, -rank))
    return rows


def _gains(fit: Updating, blocks: list[range]) -> list[tuple[float, int]]:
    """What adding each block does to the RSS and the rank."""
    alone = fit.gains().tolist() if blocks else []
    rows = []
    for block in blocks:
        if len(block) == 1:
            rows.append((-alone[block[0]], 1) if alone[block[0]] >= 0 else (0.0, 0))
        else:
            checkpoint()
            gain, rank = fit.gain(block)
            rows.append((-gain, rank))
    return rows
