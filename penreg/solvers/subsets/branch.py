"""The kernel of the exhaustive search: branch and bound over a tree of dropped columns.

The tree is that of Gatu and Kontoghiorghes (2006), "Branch-and-bound algorithms for computing the
best-subset regression models", with columns reordered inside it as in Hofmann, Gatu and
Kontoghiorghes (2007), "Efficient algorithms for computing the best subset regression models for
large-scale problems".

A node has some fixed columns, and the triangular factor of its free columns and the response. The
factor gives the RSS of each leading run of free columns. Child i fixes the first i of them and
drops the next, so every subset is a leading run of one node.

One bound is added to the papers'. With slopes b and inverse cross-products V, dropping a set S
raises the RSS by b[S]' inv(V[S, S]) b[S]. If a diagonal matrix D exceeds V, that is at least the
sum of b[j]² / D[j] over S, so the smaller a subset, the higher its bound. V only shrinks on the way
down the tree, so one D serves every node.

All columns are scaled so that they are dependent at `TOLERANCE`, and the response has norm 1.
"""

from typing import NamedTuple

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.work import DONE, STOP
from penreg.solvers.kernel import kernel, part
from penreg.solvers.subsets.leaders import PERFECT, TIE
from penreg.solvers.triangle import TOLERANCE

#: The group of the columns that every subset holds. They come first.
FORCED = -1
#: Reordering takes cubic time, which pays in nodes with this many free columns and sizes to fill.
_SORTED_COLUMNS, _SORTED_SIZES = 9, 3
#: Bounds are lowered by more than their rounding error.
_SAFE = 1 - 1e-6


class Tree(NamedTuple):
    """A search of p columns for subsets of up to K.

    Attributes
    ----------
    root : (h, p + 1)
        The factor, with a last row of zeros unless it is square.
    groups : (p,)
        Neighbours with the same number go in and out together.
    ceilings : (p,)
        D, or infinity.
    grouped : Whether any free group has several columns. Some sizes may then have no subset, so
        each size is bounded by the smaller ones too.
    rss : (K + 1, nbest)
        For each size, the values to beat in ascending order. The search lowers them.
    members : (K + 1, nbest, K)
        The columns of each subset that the search has put in `rss`; otherwise -1.
    """

    root: Floats
    groups: Ints
    ceilings: Floats
    grouped: bool
    rss: Floats
    members: Ints


class Node(NamedTuple):
    """How many columns are fixed and free, the rows of the factor, and the largest size wanted."""

    fixed: int
    free: int
    rows: int
    top: int


@kernel
def search(tree: Tree, lane: int, lanes: int, budget: float, signals: Floats) -> bool:
    """Walk one of `lanes` shares of the tree; False if that was stopped or outran `budget`."""
    height, p, largest = len(tree.root), len(tree.groups), len(tree.rss) - 1
    spare = largest + 1
    # A level's factor is in the slot that `slots` names; a drop writes to the spare and swaps.
    factors, slots = np.empty((spare + 1, height, p + 1)), np.empty(spare + 1, np.intp)
    orders, tops = np.empty((spare, p), np.intp), np.empty((spare, p + 1), np.intp)
    stack = np.empty((spare, 4), np.intp)
    work = np.empty((3 + min(p, height), p))
    _start(tree.root, factors[0], orders[0], slots)
    level, node = 0, Node(0, p, height, largest)
    while budget > 0 and not signals[STOP]:
        budget -= node.rows * node.free
        child = _visit(tree, factors[slots[level]], orders[level], node, tops[level], work)
        while True:
            child -= 1
            if child < 0:
                if level == 0:
                    return True
                level -= 1
                node = Node(stack[level, 0], stack[level, 1], stack[level, 2], largest)
                child = stack[level, 3]
                continue
            top, at = tops[level, child], node.fixed + child
            if top < 0 or (level == 0 and child > 0 and (node.free + child) % lanes != lane):
                continue
            if top > at + 1 or tree.grouped or tree.groups[orders[level, at]] == FORCED:
                break
            _scan(tree, factors[slots[level]], orders[level], node, child, work)
        if level == 0:
            # Every lane must order the shared nodes alike, whatever bounds it has reached.
            top = top if child else largest
            signals[DONE] = 1 - ((node.free - 1 + child / (largest + 1)) / p) ** largest
        stack[level, 0], stack[level, 1], stack[level, 2], stack[level, 3] = node[:3] + (child,)  # noqa: RUF005
        count = _dropped(tree.groups, factors[slots[level]], orders[level], node, child)
        # The first child comes last and takes its parent's place, which keeps the stack short.
        source, level = level, level + (child > 0)
        for j in range(node.fixed + node.free - count):
            orders[level, j] = orders[source, j + count * (j >= at)]
        for _ in range(count):
            _drop(factors[slots[source]], node, child, factors[slots[spare]])
            slots[level], slots[spare] = slots[spare], slots[level]
            free = node.free - child - 1
            node, source, child = Node(at, free, min(node.rows - child, free + 1), top), level, 0
    return False


@part
def _start(root: Floats, factor: Floats, order: Ints, slots: Ints) -> None:
    for i in range(root.shape[0]):
        for j in range(root.shape[1]):
            factor[i, j] = root[i, j]
    for j in range(len(order)):
        order[j] = j
    for j in range(len(slots)):
        slots[j] = j


@part
def _begins(groups: Ints, order: Ints, at: int) -> bool:
    """Whether a group begins at this place in the order."""
    return groups[order[at]] != (groups[order[at - 1]] if at else FORCED)


@part
def _dropped(groups: Ints, r: Floats, order: Ints, node: Node, child: int) -> int:
    """How many columns a child drops: one if it is dependent, or else its whole group."""
    count = 1
    if abs(r[child, child]) > TOLERANCE:
        while child + count < node.free and not _begins(groups, order, node.fixed + child + count):
            count += 1
    return count


@part
def _visit(tree: Tree, r: Floats, order: Ints, node: Node, tops: Ints, work: Floats) -> int:
    """Offer a node's leading runs, and count its children. `tops` gets each one's largest size."""
    fixed, free, rows, top = node
    rank = 0
    while rank < min(free, rows) and abs(r[rank, rank]) > TOLERANCE:
        rank += 1
    for i in range(free):
        work[0, i] = work[1, i] = 0
    if rank == free:
        _weigh(tree, r, order, node, work)
    reach, rss = min(rank, top - fixed), 0.0
    for i in range(rows - 1, -1 if tree.grouped else 0, -1):
        rss += r[i, free] ** 2
        wanted = i <= reach and _beats(rss, tree.rss[fixed + i, -1])
        if wanted and (i == free or _begins(tree.groups, order, fixed + i)):
            _record(tree, rss, order, fixed + i, order[fixed + i - 1])
    children = min(reach + 1, free)
    _bound(tree, r[free, free] ** 2 if rows > free else 0.0, node, children, tops, work)
    for i in range(children):
        if i == rank and (tree.grouped or fixed + i < top):
            tops[i] = top
        elif not _begins(tree.groups, order, fixed + i):
            tops[i] = -1
    return children


@part
def _weigh(tree: Tree, r: Floats, order: Ints, node: Node, work: Floats) -> None:
    """Put each b² / D in the first row of `work`, and if worth it, sort by the cost of a drop."""
    fixed, free, _, top = node
    slopes = work[2]
    for i in range(free - 1, -1, -1):
        total, row, known = r[i, free], r[i, i + 1 : free], slopes[i + 1 :]
        for j in range(len(row)):
            total -= row[j] * known[j]
        slopes[i] = total * (1 / r[i, i])
        work[0, i] = slopes[i] ** 2 / tree.ceilings[order[fixed + i]]
    if free < _SORTED_COLUMNS or top - fixed < _SORTED_SIZES or not _costs(r, free, work):
        return
    shares, costs = work[0], work[1]
    for i in range(free):
        if not _begins(tree.groups, order, fixed + i):
            costs[i] = max(costs[i], costs[i - 1]) if i else np.inf
    for i in range(free - 1, 0, -1):
        if not _begins(tree.groups, order, fixed + i):
            costs[i - 1] = costs[i]
    for i in range(1, free):
        for k in range(i - 1, -1, -1):
            if costs[k] >= costs[k + 1]:
                break
            _exchange(r, k, free)
            costs[k], costs[k + 1] = costs[k + 1], costs[k]
            shares[k], shares[k + 1] = shares[k + 1], shares[k]
            order[fixed + k], order[fixed + k + 1] = order[fixed + k + 1], order[fixed + k]


@part
def _costs(r: Floats, free: int, work: Floats) -> bool:
    """Put what each column's drop adds to the RSS in the second row of `work`, if that is sound."""
    for i in range(free - 1, -1, -1):
        for j in range(free):
            work[3 + i, j] = i == j
        for k in range(i + 1, free):
            factor = r[i, k]
            for j in range(free):
                work[3 + i, j] -= factor * work[3 + k, j]
        factor, total = 1 / r[i, i], 0.0
        for j in range(free):
            work[3 + i, j] *= factor
            total += work[3 + i, j] ** 2
        if total * TOLERANCE**2 > 1:
            for j in range(free):
                work[1, j] = 0
            return False
        work[1, i] = work[2, i] ** 2 / total
    return True


@part
def _bound(tree: Tree, rss: float, node: Node, children: int, tops: Ints, work: Floats) -> None:
    """Find the largest size at which each child might still improve; -1 if there is none."""
    fixed, free, _, top = node
    shares, costs, ascending = work[0], work[1], work[2]
    bounded = shares[free - 1] > 0 if free else False
    for i in range(free - 1 if bounded else children - 1, -1, -1):
        later, rise = free - 1 - i, shares[i]
        tops[i] = -1
        for more in range(later if i < children else 0):
            size, least = fixed + free - 1 - more, rss + _SAFE * max(rise, costs[i])
            if size <= top and _beats(least, tree.rss[size, -1]):
                tops[i] = size
                break
            rise += ascending[more] if bounded else 0.0
        if bounded:
            while later and ascending[later - 1] > shares[i]:
                ascending[later] = ascending[later - 1]
                later -= 1
            ascending[later] = shares[i]


@part
def _scan(tree: Tree, r: Floats, order: Ints, node: Node, child: int, work: Floats) -> None:
    """Settle a child that has room for one more column, by trying each."""
    fixed, free, rows, _ = node
    squares, products, rss = work[0], work[1], 0.0
    for j in range(free):
        squares[j] = products[j] = 0
    for i in range(child, rows):
        y, first = r[i, free], max(i, child + 1)
        row, square, product = r[i, first:free], squares[first:], products[first:]
        rss += y * y
        for j in range(len(row)):
            square[j] += row[j] * row[j]
            product[j] += row[j] * y
    size = fixed + child + 1
    for j in range(child + 1, free):
        if squares[j] > TOLERANCE**2:
            left = max(rss - products[j] ** 2 / squares[j], 0.0)
            if _beats(left, tree.rss[size, -1]):
                _record(tree, left, order, size, order[fixed + j])


@part
def _beats(rss: float, rival: float) -> bool:
    return rss < rival * TIE - PERFECT


@part
def _record(tree: Tree, rss: float, order: Ints, size: int, last: int) -> None:
    """Rank the subset that has the first ``size - 1`` columns of `order`, and `last`."""
    place = tree.rss.shape[1] - 1
    while place and rss < tree.rss[size, place - 1]:
        tree.rss[size, place] = tree.rss[size, place - 1]
        for j in range(size):
            tree.members[size, place, j] = tree.members[size, place - 1, j]
        place -= 1
    tree.rss[size, place] = rss
    for j in range(size):
        tree.members[size, place, j] = order[j] if j < size - 1 else last
    for larger in range(size + 1, len(tree.rss) if tree.grouped else 0):
        if rss < tree.rss[larger, 0]:
            tree.rss[larger, 0], tree.members[larger, 0, 0] = rss, -1


@part
def _drop(r: Floats, node: Node, child: int, out: Floats) -> None:
    """The factor of the columns after `child`, with those before it projected out."""
    width = node.free - child
    for j in range(width):
        out[0, j] = r[child, child + 1 + j]
    for k in range(node.rows - child - 1):
        i = child + 1 + k
        above, below, new = out[k, k:width], r[i, i:], out[k + 1, k:]
        c, s = _rotation(above[0], below[0])
        for j in range(len(above)):
            above[j], new[j] = c * above[j] + s * below[j], c * below[j] - s * above[j]


@part
def _exchange(r: Floats, k: int, free: int) -> None:
    """Exchange columns k and k + 1, and restore the triangle."""
    r[k + 1, k] = 0
    for i in range(k + 2):
        r[i, k], r[i, k + 1] = r[i, k + 1], r[i, k]
    above, below = r[k, k : free + 1], r[k + 1, k : free + 1]
    c, s = _rotation(above[0], below[0])
    for j in range(len(above)):
        above[j], below[j] = c * above[j] + s * below[j], c * below[j] - s * above[j]


@part
def _rotation(a: float, b: float) -> tuple[float, float]:
    """The cosine and sine of the Givens rotation that clears b."""
    norm = np.sqrt(a * a + b * b)
    return (a / norm, b / norm) if norm > 0 else (1.0, 0.0)
