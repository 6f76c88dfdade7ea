"""The lambdas of a path: where they start, and when they end early."""

from dataclasses import dataclass

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.families import Family


@dataclass(frozen=True, eq=False)
class Grid:
    """The lambdas that were asked for.

    Attributes
    ----------
    values : From the largest. None asks for the default grid, which alone can end early.
    count, min_ratio : The default grid's length, and its last value over its first.
    max_size : The default grid ends with the first model that uses more columns than this.
    least_gain : The gain in explained deviance under which it stalls: glmnet.control's ``fdev``.
    """

    values: Floats | None = None
    count: int = 100
    min_ratio: float | None = None
    max_size: int | None = None
    least_gain: float = 1e-5

    def lambdas(self, largest: float, n: int, p: int) -> Floats:
        """The grid for n rows and p columns, given the smallest lambda that selects nothing."""
        if self.values is not None:
            return self.values
        if not largest > 0:
            return np.zeros(1)
        return largest * self.ratio(n, p) ** (np.arange(self.count) / max(self.count - 1, 1))

    def ratio(self, n: int, p: int) -> float:
        """The default grid's last value over its first."""
        return self.min_ratio or (1e-2 if n < p else 1e-4)

    def end(
        self, family: Family, explained: Floats, sizes: Ints | Floats
    ) -> tuple[int, str] | None:
        """From the models so far: how many to keep and why, or None if the path goes on."""
        if self.values is not None or len(explained) < 5:
            return None
        reasons = {
            "over 99.9% of the deviance was explained": explained > 0.999,
            "the fit had stopped improving": _stalled(family, explained, self.least_gain),
        }
        if self.max_size is not None:
            reasons[f"a model had more than {self.max_size} columns"] = sizes > self.max_size
        ends = [(int(hit[4:].argmax()) + 5, why) for why, hit in reasons.items() if hit[4:].any()]
        return min(ends, key=lambda end: end[0], default=None)


def _stalled(family: Family, explained: Floats, least: float) -> Bools:
    lag = 4 if family.name == "poisson" else 1
    gain = explained.copy()
    gain[lag:] -= explained[:-lag]
    if family.name == "gaussian":
        return gain < least * explained
    return gain < (10 * least * explained if family.name == "poisson" else least)
