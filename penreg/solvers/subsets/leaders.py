"""The best subsets that a search has met so far."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from penreg.core.arrays import Floats

#: A subset must beat another by this share to displace it, so that rounding decides nothing.
TIE = 1 - 1e-11
#: A share of the null model's RSS that is only rounding error.
PERFECT = 1e-26


class Subset(NamedTuple):
    """Independent columns in ascending order, and the share of the null RSS that they leave."""

    rss: float
    columns: tuple[int, ...]


def beats(rss: float, rival: float) -> bool:
    """Whether one share of the null RSS is below another by more than rounding."""
    return rss < rival * TIE - PERFECT


class Leaders:
    """The `count` best subsets of each size up to `largest`. Among equals, the first met leads."""

    def __init__(self, largest: int, count: int = 1) -> None:
        self.largest, self.count = largest, count
        self.by_size: list[list[Subset]] = [[] for _ in range(largest + 1)]

    def to_beat(self, size: int) -> float:
        """The RSS of the last place at a size."""
        if size > self.largest:
            return 0.0
        ranked = self.by_size[size]
        return ranked[-1].rss if len(ranked) == self.count else np.inf

    def offer(self, columns: Iterable[int], rss: float) -> None:
        """Rank a subset, if it wins a place."""
        subset = Subset(rss, tuple(sorted(columns)))
        if not beats(rss, self.to_beat(len(subset.columns))):
            return
        ranked = self.by_size[len(subset.columns)]
        if any(known.columns == subset.columns for known in ranked):
            return
        ranked.insert(sum(not beats(rss, known.rss) for known in ranked), subset)
        del ranked[self.count :]

    def thresholds(self) -> Floats:
        """`to_beat` at every size."""
        return np.array([self.to_beat(size) for size in range(self.largest + 1)])
