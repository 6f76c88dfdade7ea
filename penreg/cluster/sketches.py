"""Small stand-ins for long columns. Those of several partitions merge into one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import DataError
from penreg.formula.bases import recurrence
from penreg.formula.values import Unusable, Value, level_key, recode

MOST_DISTINCT = 100_000


def check_distinct(label: str, count: int) -> None:
    """Refuse a set of levels that would grow with the data."""
    if count > MOST_DISTINCT:
        raise DataError(
            f"{label} has more than {MOST_DISTINCT:,} different values, which is the limit for "
            "levels in a Dask frame. Leave it out, or convert it if it is meant as numbers."
        )


def stacked(values: Sequence[Value]) -> Value:
    """The rows of one expression in several partitions, one after another."""
    levels = tuple({level_key(level): level for value in values for level in value.levels}.values())
    data = np.concatenate([recode(v, levels) if v.coded else v.data for v in values])
    return values[0]._replace(data=data, levels=levels, whole=all(v.whole for v in values))


class Sample(NamedTuple):
    """Some rows of one or more columns, and how many rows each stands for."""

    values: list[Value]
    counts: Ints

    @staticmethod
    def of(values: Sequence[Value]) -> "Sample":
        """All the rows."""
        return Sample(list(values), np.ones(len(values[0].data), np.intp))

    @staticmethod
    def stack(parts: Sequence["Sample"]) -> "Sample":
        """The parts' rows, one after another."""
        values = [stacked(same) for same in zip(*(part.values for part in parts), strict=True)]
        return Sample(values, np.concatenate([part.counts for part in parts]))

    def columns(self) -> list[Floats]:
        """Each vector, and each column of each matrix."""
        return [column for value in self.values for column in np.atleast_2d(value.data.T)]

    def distinct(self, label: str) -> "Sample":
        """Each different row once, in order of first appearance."""
        codes = np.zeros(len(self.counts), np.intp)
        for column in self.columns():
            own, found = pd.factorize(column, use_na_sentinel=False)
            codes = pd.factorize(codes * len(found) + own)[0]
        counts = np.bincount(codes, self.counts).astype(np.intp)
        check_distinct(label, max(len(counts), *(len(value.levels) for value in self.values)))
        at = np.empty(len(counts), np.intp)
        at[codes] = np.arange(len(codes))
        return Sample([value.take(at) for value in self.values], counts)

    def extremes(self) -> "Sample":
        """The rows with a column's least or greatest finite value, or its first of another kind.

        The first of them stands for all the rows left out.
        """
        places = []
        for column in self.columns():
            finite = np.isfinite(column)
            low, high = np.where(finite, column, np.inf), np.where(finite, column, -np.inf)
            odd = np.isnan(column), column == np.inf, column == -np.inf
            places += [low.argmin(), high.argmax(), *(mask.argmax() for mask in odd)]
        at = np.unique(places)
        counts = np.ones(len(at), np.intp)
        counts[0] += self.counts.sum() - len(at)
        return Sample([value.take(at) for value in self.values], counts)


class Quadrature(NamedTuple):
    """A few weighted points that have the same low moments as a column's finite values.

    With k points, the moments agree up to degree 2k - 1: it is Gauss quadrature. Unlike sums of
    powers, they lose no digits at a high degree.

    Attributes
    ----------
    origin : What `points` are measured from. It is 0 while they are the distinct values themselves.
    total : The plain sum, so that the mean of whole numbers is rounded as it is in memory.
    """

    origin: float
    points: Floats
    weights: Floats
    rows: int
    total: float

    @staticmethod
    def of(column: Floats, size: int) -> "Quadrature":
        """At most `size` points for a column."""
        data = column[np.isfinite(column)].astype(float, copy=False)
        return Quadrature(0.0, data, np.ones(len(data)), len(data), data.sum())._condensed(size)

    @staticmethod
    def merge(parts: Sequence["Quadrature"], size: int) -> "Quadrature":
        """At most `size` points for the parts' rows together."""
        origin = next((part.origin for part in parts if part.origin), 0.0)
        points = np.concatenate([part.points + (part.origin - origin) for part in parts])
        weights = np.concatenate([part.weights for part in parts])
        rows, total = sum(part.rows for part in parts), sum(part.total for part in parts)
        return Quadrature(origin, points, weights, rows, total)._condensed(size)

    @property
    def mean(self) -> float:
        """The mean of the values."""
        return self.total / self.rows

    def squares(self, centre: float) -> float:
        """The sum of their squared distances from `centre`."""
        return float(self.weights @ (self.points + (self.origin - centre)) ** 2)

    def _condensed(self, size: int) -> "Quadrature":
        try:
            centre, shifts, norms = recurrence(self.points, size, self.weights)
        except Unusable:  # There are no more distinct values than `size`.
            points, places = np.unique(self.points, return_inverse=True)
            weights = np.bincount(places, self.weights).astype(float)
            return self._replace(points=points, weights=weights)
        points, vectors = np.linalg.eigh(np.diag(shifts) + np.diag(norms[1:-1], -1))
        origin = self.origin or centre
        points += centre - (origin - self.origin)
        return self._replace(origin=origin, points=points, weights=self.rows * vectors[0] ** 2)
