"""Searches for good subsets that move one group of columns at a time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.work import checkpoint
from penreg.solvers.subsets.leaders import PERFECT, TIE, Leaders, beats
from penreg.solvers.subsets.updating import Updating
from penreg.solvers.triangle import Triangle

#: Random restarts at each size, in each pass of the swap search.
_KICKS, _PASSES = 3, 4


@dataclass(frozen=True, eq=False)
class Candidates:
    """The columns that a search chooses among.

    Attributes
    ----------
    groups : (p,)
        Neighbours with the same number, 0 or more, go in and out together.
    forced : (p,)
        The columns that every subset holds.
    """

    groups: Ints
    forced: Bools

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The free groups that have several columns."""
        starts = np.flatnonzero(np.diff(self.groups, prepend=-1, append=-1))
        wide = np.flatnonzero((np.diff(starts) > 1) & ~self.forced[starts[:-1]])
        return [list(range(starts[k], starts[k + 1])) for k in wide]

    @cached_property
    def single(self) -> Bools:
        """The free columns that move alone."""
        single = ~self.forced
        single[[column for block in self.blocks for column in block]] = False
        return single

    def whole(self, columns: Collection[int]) -> Ints:
        """Every column of the groups that `columns` touch, and the forced ones, which are first."""
        used = np.zeros(self.groups.max(initial=0) + 1, bool)
        used[self.groups[np.fromiter(columns, np.intp)]] = True
        touched = used[self.groups] & ~self.forced
        return np.append(np.flatnonzero(self.forced), np.flatnonzero(touched))


class Walk:
    """A subset on the move. Each one that it reaches is offered to the leaders."""

    def __init__(
        self, triangle: Triangle, candidates: Candidates, leaders: Leaders, start: Collection[int]
    ) -> None:
        self.candidates, self.leaders = candidates, leaders
        self.start = candidates.whole(start)
        self.fit = Updating(triangle, self.start)
        self.inside = np.zeros(triangle.width, bool)
        self.inside[self.start] = True
        self.offer()

    @property
    def size(self) -> int:
        """The number of independent columns."""
        return len(self.fit.active)

    def offer(self) -> None:
        """Show the leaders the present subset."""
        rss = self.fit.rss
        if beats(rss, self.leaders.to_beat(self.size)):
            self.leaders.offer(self.fit.active, rss)

    def move(self, leaving: Iterable[int] = (), entering: Iterable[int] = ()) -> None:
        """Drop and add whole groups."""
        for column in leaving:
            self.inside[column] = False
            if column in self.fit.active:
                self.fit.drop(column)
        for column in entering:
            self.inside[column] = True
        for column in self.waiting():
            self.fit.add(column)
        self.offer()

    def waiting(self) -> list[int]:
        """The subset's columns that are not active. After a move, those are the dependent ones."""
        waiting = self.inside.copy()
        waiting[self.fit.active] = False
        return waiting.nonzero()[0].tolist()

    def best_addition(self, room: int) -> list[int]:
        """The group, of rank up to `room`, that lowers the RSS most for each column added."""
        gains = np.where(self.candidates.single & ~self.inside, self.fit.gains(), -1)
        if room < 1 or not gains.size:
            return []
        options = [(gains[j], [j]) for j in [_first_best(gains)] if gains[j] >= 0]
        for block in self.candidates.blocks:
            if not self.inside[block[0]]:
                gain, rank = self.fit.gain(block)
                options += [(gain / rank, block)] if 0 < rank <= room else []
        return max(options, key=lambda option: option[0], default=(0, []))[1]

    def best_removal(self) -> list[int]:
        """The group whose loss raises the RSS least for each column that it takes away."""
        single, active, spares = self.candidates.single, self.fit.active, self.waiting()
        if idle := [column for column in spares if single[column]]:
            return idle[-1:]
        groups = [block for block in self.candidates.blocks if self.inside[block[0]]]
        options = []
        if spares:
            groups += [[column] for column in active if single[column]]
        elif single[active].any():
            losses = np.where(single[active], self.fit.losses(), np.inf)
            options.append((losses.min(), [active[losses.argmin()]]))
        for group in groups:
            loss, rank = self.fit.loss(group, [column for column in spares if column not in group])
            options.append((loss / max(rank, 1), group))
        return min(options, key=lambda option: option[0], default=(0, []))[1]

    def exchange(self) -> bool:
        """Make the exchange of two single columns that lowers the RSS most, if any does."""
        single, active, before = self.candidates.single, self.fit.active, self.fit.rss
        if not active:
            return False
        gains = self.fit.exchanges()
        gains[~single[active]] = gains[:, self.inside | ~single] = -1
        place, column = divmod(int(gains.argmax()), gains.shape[1])
        if not beats(before - gains[place, column], before):
            return False
        self.move([active[place]], [column])
        return beats(self.fit.rss, before)

    def resize(self, size: int) -> None:
        """Drop or add greedily, to come as near to `size` as the groups allow."""
        while self.size > size and (group := self.best_removal()):
            self.move(leaving=group)
        while self.size < size and (group := self.best_addition(size - self.size)):
            self.move(entering=group)

    def group_of(self, column: int) -> list[int]:
        """The columns that move with one."""
        groups = self.candidates.groups
        return (groups == groups[column]).nonzero()[0].tolist()


def forward(triangle: Triangle, candidates: Candidates, leaders: Leaders) -> list[int]:
    """Add the best group, again and again. Returns the columns in order of entry."""
    walk = Walk(triangle, candidates, leaders, ())
    order = walk.start.tolist()
    while group := walk.best_addition(leaders.largest - walk.size):
        checkpoint(walk.size / leaders.largest)
        walk.move(entering=group)
        order += group
    return order


def backward(triangle: Triangle, candidates: Candidates, leaders: Leaders) -> None:
    """Start from every column, and drop the least useful group again and again."""
    walk = Walk(triangle, candidates, leaders, range(triangle.width))
    while group := walk.best_removal():
        checkpoint(1 - walk.size / triangle.width)
        walk.move(leaving=group)


def swap(triangle: Triangle, candidates: Candidates, leaders: Leaders, seed: int) -> None:
    """Improve on the greedy subsets by exchanges, restarted after random additions and drops.

    This is iterated local search (Lourenço, Martin and Stützle 2003). Passes go up and down the
    sizes, so that a discovery at one size is tried at its neighbours.
    """
    forward(triangle, candidates, leaders)
    if triangle.width < triangle.count:
        backward(triangle, candidates, leaders)
    random, free = np.random.default_rng(seed % 2**32), ~candidates.forced
    sizes = range(1, leaders.largest + 1)
    for number in range(_PASSES):
        # A fresh start sheds the rounding error of the last pass.
        walk = Walk(triangle, candidates, leaders, ())
        for done, size in enumerate(reversed(sizes) if number % 2 else sizes):
            for kick in range(_KICKS + 1):
                checkpoint((number + done / len(sizes)) / _PASSES)
                if kick:
                    _return_to_leader(walk, size)
                    _kick(walk, free, random, kick + 1)
                walk.resize(size)
                while walk.exchange():
                    checkpoint()
            _return_to_leader(walk, size)


def _return_to_leader(walk: Walk, size: int) -> None:
    for leader in walk.leaders.by_size[size]:
        wanted = np.zeros_like(walk.inside)
        wanted[walk.candidates.whole(leader.columns)] = True
        walk.move((walk.inside & ~wanted).nonzero()[0].tolist(), wanted.nonzero()[0].tolist())


def _kick(walk: Walk, free: Bools, random: np.random.Generator, count: int) -> None:
    """Drop and add up to `count` random groups each."""
    sides = []
    for pool in (free & walk.inside, free & ~walk.inside):
        drawn = random.permutation(pool.nonzero()[0])[:count]
        sides.append([column for one in drawn for column in walk.group_of(one)])
    walk.move(*sides)


def _first_best(gains: Floats) -> int:
    """The first column whose gain only rounding could tell from the largest."""
    return int((gains >= gains.max() * TIE - PERFECT).argmax())
