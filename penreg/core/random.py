"""R's default random generator, as an object.

The Mersenne Twister is that of Matsumoto and Nishimura (1998), which Python's standard library
also has. Every method takes from it exactly the words that R takes, so a sequence of calls stays
in step with the same calls in R.
"""

import math
from collections import deque
from operator import length_hint
from random import Random

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penreg.core import checks
from penreg.core.arrays import Floats, Ints
from penreg.core.errors import PenregError

SAMPLE_KINDS = ("Rejection", "Rounding")
_LARGEST = 2**31 - 1
#: Up to this many items, a Python loop beats the fixed cost of the array methods.
_FEW = 1024

# Iterate k of x <- 69069 x + 1 (mod 2^32) is scale[k] x + shift[k]. R's key is iterates 52 to 675.
_POWERS = np.cumprod(np.r_[1, np.full(675, 69069)], dtype=np.uint32)
_SCALE, _SHIFT = _POWERS[52:], np.cumsum(_POWERS, dtype=np.uint32)[51:-1]


class RandomStream:
    """The numbers that R draws after ``set.seed(seed, sample.kind = sample_kind)``.

    Parameters
    ----------
    seed : int
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" is the sampler of R before 3.6.

    Examples
    --------
    >>> (RandomStream(1).permutation(10) + 1).tolist()
    [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]
    """

    def __init__(self, seed: int, sample_kind: str = "Rejection") -> None:
        start = np.uint32(checks.seed(seed) % 2**32)
        self.sample_kind = checks.one_of("sample_kind", sample_kind, SAMPLE_KINDS)
        self._twister = Random(0)
        self._twister.setstate((3, (*(_SCALE * start + _SHIFT).tolist(), 624), None))
        self._ahead: NDArray[np.uint32] = np.empty(0, np.uint32)

    def permutation(self, n: int) -> Ints:
        """The positions 0 to n - 1 in random order: R's ``sample(n) - 1``."""
        return self.sample(n, n)

    def sample(
        self, n: int, size: int, replace: bool = False, prob: ArrayLike | None = None
    ) -> Ints:
        """`size` positions below `n`: R's ``sample.int(n, size, replace, prob) - 1``."""
        n, size = checks.count("n", n, 0, _LARGEST), checks.count("size", size, 0, _LARGEST)
        if size > n and not (checks.flag("replace", replace) and n):
            advice = " Pass replace=True, or a smaller size." if n else ""
            raise PenregError(f"Cannot take a sample of {size:,} from {n:,} items.{advice}")
        if prob is not None:
            return self._weighted(_shares(prob, n, 1 if replace else size), size, replace)
        if checks.flag("replace", replace):
            return self._below(n, size)
        if n > 10**7 and size <= n / 2:
            return self._distinct(n, size)
        return _from_pool(self._below_falling(n, size), n)

    def runif(self, n: int, low: ArrayLike = 0.0, high: ArrayLike = 1.0) -> Floats:
        """R's ``runif(n, low, high)``. The limits are recycled; equal limits draw nothing."""
        values, top = _recycled("min", low, n), _recycled("max", high, n)
        if (top < values).any():
            raise PenregError("max must not be less than min.")
        live = top > values
        values[live] += (top - values)[live] * self._uniforms(int(live.sum()))
        return values

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """R's ``rnorm(n, mean, sd)``. Both are recycled; a zero `sd` draws nothing."""
        # This quantile function is Wichura's (1988), as R's is. scipy's differs in the last bits.
        from statistics import NormalDist

        values, spread = _recycled("mean", mean, n), _recycled("sd", sd, n)
        if (spread < 0).any():
            raise PenregError("sd must not be negative.")
        live = spread > 0
        u = self._uniforms(2 * int(live.sum()))
        fine = (np.floor(u[::2] * 2**27) + u[1::2]) / 2**27
        values[live] += spread[live] * np.fromiter(map(NormalDist().inv_cdf, fine.tolist()), float)
        return values

    def rbinom(self, n: int, prob: ArrayLike) -> Ints:
        """R's ``rbinom(n, 1, prob)``. `prob` is recycled; 0 and 1 draw nothing."""
        p = _recycled("prob", prob, n)
        if ((p < 0) | (p > 1)).any():
            raise PenregError("prob must be from 0 to 1.")
        values, live = p.astype(np.intp), (p > 0) & (p < 1)
        u, p = self._uniforms(int(live.sum())), p[live]
        values[live] = np.where(p <= 0.5, u >= 1 - p, u < p)
        return values

    def _peek(self, n: int) -> NDArray[np.uint32]:
        """The next `n` words, which stay unspent until `_spend`."""
        lack = n - len(self._ahead)
        if lack > 0:
            step = 2**20
            parts = (self._twister.randbytes(4 * min(step, lack - i)) for i in range(0, lack, step))
            self._ahead = np.concatenate([self._ahead, *(np.frombuffer(p, "<u4") for p in parts)])
        return self._ahead[:n]

    def _spend(self, n: int) -> None:
        self._ahead = self._ahead[n:]

    def _uniforms(self, n: int) -> Floats:
        u = np.maximum(self._peek(n) / 2**32, 0.5 / (2**32 - 1))
        self._spend(n)
        return u

    def _candidates(self, m: int, n: int) -> tuple[Ints, int]:
        """The next `n` tries at an index below `m`, unspent, and the words that each costs."""
        bits = (m - 1).bit_length()
        cost = bits // 16 + 1
        halves = self._peek(n * cost) >> 16
        joined = halves if cost == 1 else halves[::2] << 16 | halves[1::2]
        return (joined & (2**bits - 1)).astype(np.intp), cost

    def _below(self, m: int, size: int) -> Ints:
        """Independent indices below `m`."""
        if self.sample_kind == "Rounding":
            return (m * self._uniforms(size)).astype(np.intp)
        parts = [np.empty(0, np.intp)]
        while size:
            tries, cost = self._candidates(m, size)
            self._spend(size * cost)
            parts.append(tries[tries < m])
            size -= len(parts[-1])
        return np.concatenate(parts)

    def _distinct(self, m: int, size: int) -> Ints:
        """Independent indices below `m`, with repeats discarded."""
        seen: dict[int, None] = {}
        while len(seen) < size:
            seen.update(dict.fromkeys(self._below(m, size - len(seen)).tolist()))
        return np.fromiter(seen, np.intp)

    def _below_falling(self, m: int, size: int) -> Ints:
        """An index below `m`, then one below ``m - 1``, and so on."""
        if self.sample_kind == "Rounding":
            return (np.arange(m, m - size, -1) * self._uniforms(size)).astype(np.intp)
        parts, stop = [np.empty(0, np.intp)], m - size
        while m > stop:
            parts.append((self._many_falling if m > _FEW else self._few_falling)(m, stop))
            m -= len(parts[-1])
        return np.concatenate(parts)

    def _few_falling(self, m: int, stop: int) -> Ints:
        """The first part of `_below_falling`, for limits that cost one word a try."""
        halves = (self._peek(3 * (m - stop) // 2 + 16) >> 16).tolist()
        span, kept, tries = 2 ** (m - 1).bit_length(), [], iter(halves)
        while m > stop and length_hint(tries):
            mask, span = span - 1, span // 2
            end = max(span, stop)
            for half in tries:
                if (index := half & mask) < m:
                    kept.append(index)
                    if (m := m - 1) == end:
                        break
        self._spend(len(halves) - length_hint(tries))
        return np.array(kept, np.intp)

    def _many_falling(self, m: int, stop: int) -> Ints:
        """The first part of `_below_falling`, among limits that have the same number of bits.

        Whether a try is accepted depends on how many were before it. Guessing those counts and
        correcting them until nothing changes takes a few passes, and has only one fixed point.
        """
        span = 2 ** (m - 1).bit_length()
        wanted = m - max(stop, span // 2)
        tries, cost = self._candidates(m, min(2 * wanted, span // 8))
        room = m - tries
        accepted = room > np.arange(len(tries)) * (m / span)
        while True:
            revised = room > np.cumsum(accepted) - accepted
            if np.array_equal(revised, accepted):
                break
            accepted = revised
        places = np.flatnonzero(accepted)[:wanted]
        self._spend(cost * (int(places[-1]) + 1 if len(places) == wanted else len(tries)))
        return tries[places]

    def _weighted(self, shares: Floats, size: int, replace: bool) -> Ints:
        if replace and np.count_nonzero(len(shares) * shares > 0.1) > 200:
            return self._by_alias(shares, size)
        order = _falling_order(shares)
        shares, uniforms = shares[order], self._uniforms(size)
        if replace:
            return order[np.searchsorted(np.cumsum(shares[:-1]), uniforms)]
        chosen, mass = np.empty(size, np.intp), 1.0
        for i, u in enumerate(uniforms):
            place = np.searchsorted(np.cumsum(shares[:-1]), mass * u)
            chosen[i], mass = order[place], mass - shares[place]
            order, shares = np.delete(order, place), np.delete(shares, place)
        return chosen

    def _by_alias(self, shares: Floats, size: int) -> Ints:
        """Walker's (1977) method: pick a slot, then its own item or its alias."""
        own, alias = _alias_table(shares)
        if self.sample_kind == "Rounding":
            u, whole = np.modf(len(shares) * self._uniforms(size))
            slots = whole.astype(np.intp)
        else:
            slots, u = np.empty(size, np.intp), np.empty(size)
            for i in range(size):
                slots[i], u[i] = self._below(len(shares), 1)[0], self._uniforms(1)[0]
        return np.where(u < own[slots], slots, alias[slots])


def _from_pool(slots: Ints, n: int) -> Ints:
    """What is drawn from these slots of the pool 0 to n - 1, if its last item fills each gap.

    `slots` may be overwritten.
    """
    size = len(slots)
    if n <= _FEW:
        pool, drawn = list(range(n)), []
        for slot in slots.tolist():
            drawn.append(pool[slot])
            n -= 1
            pool[slot] = pool[n]
        return np.array(drawn, np.intp)
    keys = np.sort(slots.astype(np.int64) << 32 | np.arange(size))
    by_slot, steps = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    repeats = np.append(by_slot[1:] == by_slot[:-1], False)[:size]
    again, last = np.flatnonzero(repeats), np.flatnonzero(~repeats & (by_slot >= n - size))
    # Step i moves the item in slot n - 1 - i. If an earlier step filled that slot, it is the item
    # which that step moved: follow those links to their ends.
    source = np.arange(size, dtype=np.int32)
    source.put(n - 1 - by_slot.take(last), steps.take(last))
    while not np.array_equal(further := source.take(source), source):
        source = further
    slots.put(steps.take(again + 1), n - 1 - source.take(steps.take(again)))
    return slots


def _falling_order(shares: Floats) -> Ints:
    """Positions by decreasing share. Ties fall as a heapsort leaves them, because R's do."""
    key, heap = shares.tolist(), list(range(len(shares)))

    def sink(place: int, end: int) -> None:
        while (child := 2 * place + 1) < end:
            if child + 1 < end and key[heap[child]] > key[heap[child + 1]]:
                child += 1
            if key[heap[place]] <= key[heap[child]]:
                return
            heap[place], heap[child], place = heap[child], heap[place], child

    for place in reversed(range(len(heap) // 2)):
        sink(place, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sink(0, end)
    return np.array(heap, np.intp)


def _alias_table(shares: Floats) -> tuple[Floats, Ints]:
    """For each slot, the chance of its own item, and the item that takes the rest."""
    own, alias = len(shares) * shares, np.arange(len(shares))
    short, donors = deque(np.flatnonzero(own < 1)), list(np.flatnonzero(own >= 1))
    while short and donors:
        slot = short.popleft()
        alias[slot] = donor = donors[-1]
        own[donor] += own[slot] - 1
        if own[donor] < 1:
            short.append(donors.pop())
    return own, alias


def _finite(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        array = np.array([math.nan])
    if not (array.size and np.isfinite(array).all()):
        raise PenregError(f"{name} must be one or more finite numbers.")
    return array


def _recycled(name: str, values: ArrayLike, n: int) -> Floats:
    array = _finite(name, values)
    return array[np.arange(checks.count("n", n, 0, _LARGEST)) % len(array)]


def _shares(prob: ArrayLike, n: int, needed: int) -> Floats:
    """`prob`, rescaled to sum to 1."""
    weights = _finite("prob", prob)
    if len(weights) != n:
        raise PenregError(f"prob has {len(weights):,} values for {n:,} items.")
    if (weights < 0).any():
        raise PenregError("prob must not be negative.")
    if (positive := np.count_nonzero(weights)) < max(needed, 1):
        raise PenregError(f"prob has {positive:,} positive values, too few for this sample.")
    return weights / np.cumsum(weights)[-1]
