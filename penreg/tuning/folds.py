"""Which rows are held out together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import PenregError, warn
from penreg.core.random import RandomStream

#: Whose way of dealing one permutation into folds: cv.glmnet's or the pls package's.
Draw = Literal["glmnet", "pls"]


@dataclass(frozen=True, eq=False)
class Folds:
    """Positions among the rows of a fit.

    Attributes
    ----------
    tests : Each fold's held-out rows.
    names : Each fold's label: the user's own, or a number from 1.
    trains : Each fold's training rows; None when the folds divide the rows and train on the rest.
    """

    tests: tuple[Ints, ...]
    names: NDArray[Any]
    trains: tuple[Ints, ...] | None = None

    def __len__(self) -> int:
        return len(self.tests)

    def train(self, k: int, n: int) -> Ints:
        """The training rows of fold `k`, out of `n`."""
        return np.delete(np.arange(n), self.tests[k]) if self.trains is None else self.trains[k]

    def fewest_training(self, n: int) -> int:
        """The size of the smallest training set, out of `n` rows."""
        return min(map(len, self.trains)) if self.trains else n - max(map(len, self.tests))

    def named_trains(self, n: int) -> Iterator[tuple[object, Ints]]:
        """Each fold's label, and its training rows out of `n`."""
        return ((name, self.train(k, n)) for k, name in enumerate(self.names.tolist()))

    def codes(self, n: int) -> Ints:
        """The position of the last fold that holds out each row; -1 if none does."""
        codes = np.full(n, -1)
        for k, test in enumerate(self.tests):
            codes[test] = k
        return codes

    @staticmethod
    def from_codes(codes: Ints, names: NDArray[Any] | None = None) -> "Folds":
        """Row i is in the fold at position ``codes[i]``."""
        ends = np.cumsum(np.bincount(codes)).tolist()
        order = np.argsort(codes.astype(np.min_scalar_type(len(ends))), kind="stable")
        tests = tuple(order[a:b] for a, b in zip([0, *ends], ends, strict=False))
        return Folds(tests, np.arange(1, len(tests) + 1) if names is None else names)

    @staticmethod
    def from_labels(labels: NDArray[Any]) -> "Folds":
        """Rows that share a label form a fold."""
        codes, names = pd.factorize(labels, sort=True)
        if (codes < 0).any():
            raise PenregError(
                f"The fold labels are missing for {(codes < 0).sum():,} of the rows. "
                "Give every row a label, or leave those rows out with subset=."
            )
        if len(names) < 2:
            raise PenregError("The fold labels are all the same; validation needs two or more.")
        return Folds.from_codes(codes, np.asarray(names))

    @staticmethod
    def drawn(
        n: int,
        count: int,
        stream: RandomStream,
        draw: Draw = "glmnet",
        strata: Floats | None = None,
    ) -> "Folds":
        """R's random folds. With `strata`, each class is dealt evenly over them."""
        if count > n:
            warn(f"There are only {n} rows for {count} folds, so each row is left out in turn.")
            count = n
        order = stream.permutation(n)
        if strata is None and draw == "glmnet":
            return Folds.from_codes(order % count)
        if strata is not None:
            order = order[np.argsort(strata[order], kind="stable")]
        codes = np.empty(n, dtype=np.intp)
        codes[order] = np.arange(n) % count
        return Folds.from_codes(codes)

    @staticmethod
    def from_pairs(pairs: Iterable[Any], kept: Ints, given: int) -> "Folds":
        """From (train, test) positions among the `given` rows, of which the fit has `kept`."""
        place = np.full(given, -1)
        place[kept] = np.arange(len(kept))
        trains, tests = [], []
        for number, pair in enumerate(pairs, 1):
            if len(pair) != 2:
                raise PenregError(f"Split {number} of cv is not a (train, test) pair.")
            train, test = (_positions(part, place, number) for part in pair)
            if np.isin(test, train).any():
                raise PenregError(f"Split {number} of cv tests on rows that it also trains on.")
            if len(test) and not len(train):
                raise PenregError(f"Split {number} of cv has no complete rows to train on.")
            if len(test):
                trains.append(train)
                tests.append(test)
        if not tests:
            raise PenregError("cv has no split with rows to test on.")
        n = len(kept)
        divided = (np.bincount(np.concatenate(tests), minlength=n) == 1).all() and all(
            len(np.unique(train)) == len(train) == n - len(test)
            for train, test in zip(trains, tests, strict=True)
        )
        return Folds(tuple(tests), np.arange(1, len(tests) + 1), None if divided else tuple(trains))


def _positions(part: Any, place: Ints, number: int) -> Ints:
    given = np.asarray(part)
    if given.dtype == bool and given.shape == place.shape:
        given = np.flatnonzero(given)
    if given.ndim != 1 or (
        given.size
        and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= len(place))
    ):
        raise PenregError(
            f"Split {number} of cv must hold row positions from 0 to {len(place) - 1:,}."
        )
    found = place[given.astype(np.intp)]
    return found[found >= 0]
