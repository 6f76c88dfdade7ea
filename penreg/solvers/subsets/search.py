"""The best subset of each size, by any of four searches, and its least-squares fit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.path import Path
from penreg.core.work import checkpoint, parallel, run, signals
from penreg.solvers.lapack import back_substitute
from penreg.solvers.subsets import greedy
from penreg.solvers.subsets.greedy import Candidates
from penreg.solvers.subsets.leaders import Leaders, Subset, beats
from penreg.solvers.subsets.updating import scaled
from penreg.solvers.triangle import EXACT, TOLERANCE, Triangle, upper

METHODS = ("exhaustive", "forward", "backward", "swap")
#: Cells of factors that the exhaustive search visits before it turns to threads: a few ms.
_BRIEF = 1e6
#: A fixed number, not the thread count, so that ties fall alike on every machine.
_LANES = 16


@dataclass(frozen=True, eq=False)
class Search:
    """What to look for.

    Attributes
    ----------
    barred : (p,)
        The columns that no subset may hold.
    largest : The most independent columns in a subset.
    count : How many subsets of each size to keep. Only an exhaustive search of single columns
        keeps more than one.
    seed : For the swap search.
    """

    candidates: Candidates
    barred: Bools
    method: str
    largest: int
    count: int = 1
    seed: int = 1

    def subsets(self, triangle: Triangle) -> list[Subset]:
        """The subsets found, by size and then by rank. No size exceeds the rank of the columns.

        Where groups have several columns, a size is left out unless it beats every smaller one.
        """
        if self.barred.any():
            triangle = replace(triangle, r=triangle.r * np.append(~self.barred, True))
        most = min(self.largest, triangle.width, triangle.count - triangle.intercept)
        leaders = Leaders(most, self.count)
        if self.method == "exhaustive":
            _exhaustive(triangle, self.candidates, leaders)
        elif self.method == "swap":
            greedy.swap(triangle, self.candidates, leaders, self.seed)
        elif self.method == "forward":
            greedy.forward(triangle, self.candidates, leaders)
        else:
            greedy.backward(triangle, self.candidates, leaders)
        found: list[Subset] = []
        for ranked in leaders.by_size:
            if not (self.candidates.blocks and found and ranked) or beats(
                ranked[0].rss, found[-1].rss
            ):
                found += ranked
        return found

    def members(self, subsets: Sequence[Subset]) -> Bools:
        """(subsets, p) Each one's columns, with the dependent ones that its groups bring along."""
        members = np.zeros((len(subsets), len(self.barred)), bool)
        for row, subset in zip(members, subsets, strict=True):
            row[self.candidates.whole(subset.columns)] = True
        return members


def subset_path(triangle: Triangle, subsets: Sequence[Subset]) -> Path:
    """The least-squares fit of each subset. Its tuning value and `df` are its size."""
    used = np.array(sorted({j for subset in subsets for j in subset.columns}), dtype=np.intp)
    coefs, rss = np.zeros((len(used), len(subsets))), np.empty(len(subsets))
    sizes = np.array([len(subset.columns) for subset in subsets])
    for points, order in _chains(subsets):
        checkpoint()
        r = upper(triangle.r[:, [*order, -1]])
        effects, k = r[:, -1], len(order)
        leading = effects[:k, None] * (np.arange(k)[:, None] < sizes[points])
        coefs[used.searchsorted(order), points] = back_substitute(r[:k, :k], leading)
        rss[points] = np.append(np.cumsum(effects[::-1] ** 2)[::-1], 0)[sizes[points]]
    rss[sizes == 0] = triangle.tss
    rss[(rss <= EXACT * triangle.tss) | (sizes + triangle.intercept >= triangle.count)] = 0
    intercepts = triangle.intercept * (triangle.mean[-1] - triangle.mean[used] @ coefs)
    return Path(sizes, intercepts, used, coefs, triangle.width, rss, triangle.tss, df=sizes)


def subset_count(free: int, room: int) -> int:
    """The number of ways to choose up to `room` among `free`, counted only as far as 1e40."""
    total = 0
    for size in range(min(free, room) + 1):
        total += math.comb(free, size)
        if total > 1e40:
            break
    return total


def _chains(subsets: Sequence[Subset]) -> Iterator[tuple[slice, list[int]]]:
    """Runs of nested subsets, each with a column order in which one factor serves them all."""
    start, order = 0, dict[int, None]()
    for point, subset in enumerate(subsets):
        members = dict.fromkeys(subset.columns)
        if not order.keys() <= members.keys():
            yield slice(start, point), list(order)
            start, order = point, {}
        order |= members
    yield slice(start, len(subsets)), list(order)


def _exhaustive(triangle: Triangle, candidates: Candidates, leaders: Leaders) -> None:
    from penreg.solvers.subsets.branch import FORCED, Tree, search

    entered = greedy.forward(triangle, candidates, leaders)
    order = np.append(entered, np.delete(np.arange(triangle.width), entered)).astype(np.intp)
    order = order[triangle.norms[order] > triangle.floors[order]]
    root = scaled(triangle.take(order))
    if len(root) <= len(order):
        root = np.vstack([root, np.zeros(len(order) + 1)])
    groups = np.where(candidates.forced, FORCED, candidates.groups)[order]
    fixed = (np.ascontiguousarray(root), groups, _ceilings(root), bool(candidates.blocks))
    # Sizes beyond the rank have no subset to find, and so no bound.
    largest = min(leaders.largest, len(order)) if candidates.blocks else _reached(leaders)

    def walk(lane: int, lanes: int, budget: float) -> tuple[bool, Tree]:
        to_beat = leaders.thresholds()[: largest + 1]
        to_beat = np.minimum.accumulate(to_beat) if candidates.blocks else to_beat
        rss = np.repeat(to_beat[:, None], leaders.count, axis=1)
        tree = Tree(*fixed, rss, np.full((*rss.shape, largest), -1))
        finished = search(tree, lane, lanes, budget, signals())
        checkpoint()
        return finished, tree

    if largest <= 0:
        return
    finished, tree = run(lambda: walk(0, 1, _BRIEF), 1e-9 * len(order) ** 3)
    _collect(tree.rss, tree.members, order, leaders)
    if not finished:
        # Each lane repeats the top of the tree, which for small sizes is much of the work.
        lanes = min(_LANES, 2 ** max(largest - int(candidates.forced.sum()) - 2, 0))
        for _, tree in parallel(lambda lane: walk(lane, lanes, np.inf), range(lanes), np.inf):
            _collect(tree.rss, tree.members, order, leaders)


def _reached(leaders: Leaders) -> int:
    return max((size for size, ranked in enumerate(leaders.by_size) if ranked), default=0)


def _collect(rss: Floats, members: Ints, order: Ints, leaders: Leaders) -> None:
    for size, place in np.argwhere(members[:, :, 0] >= 0):
        leaders.offer(order[members[size, place, :size]].tolist(), rss[size, place])


def _ceilings(root: Floats) -> Floats:
    """A diagonal that exceeds the inverse cross-products: theirs, times the top eigenvalue."""
    p = root.shape[1] - 1
    if 0 < p < len(root) and np.abs(root.diagonal()[:p]).min() > TOLERANCE:
        inverse = back_substitute(root[:p, :p], np.eye(p))
        norms = np.linalg.norm(inverse, axis=1)
        if norms.max() * TOLERANCE < 1:
            inverse /= norms[:, None]
            return norms**2 * np.linalg.eigvalsh(inverse @ inverse.T)[-1]
    return np.full(p, np.inf)
