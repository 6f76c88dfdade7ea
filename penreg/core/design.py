"""A data set made ready to fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from penreg.core.arrays import Floats, Ints
from penreg.core.errors import DataError
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec


@dataclass(frozen=True)
class Tally:
    """What became of the caller's rows.

    Attributes
    ----------
    given : Rows in the caller's data.
    used : Rows in the fit.
    excluded, incomplete, weightless : Rows lost to `subset`, to missing values, to zero weights.
    missing : For each column with missing values, its name and how many rows lack it.
    """

    given: int
    used: int
    excluded: int = 0
    incomplete: int = 0
    weightless: int = 0
    missing: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True, eq=False)
class Design:
    """The kept rows as numbers, and where they came from.

    Attributes
    ----------
    rows : A response of classes is coded 0, 1, ... in the order of ``spec.classes``.
    kept : The position of each row in the caller's data.
    index : The caller's index, for all the rows given.
    notes : Sentences for the summary, on rows dropped and on suspicious columns.
    digest : The `column_digest` of ``rows.x`` where that is the caller's memory; otherwise None.
    counted : The labels of a response's columns of counts: their names, or else numbers from 1.
    """

    rows: Rows
    spec: DesignSpec
    kept: Ints
    index: pd.Index
    tally: Tally
    notes: tuple[str, ...] = ()
    digest: Floats | None = None
    counted: tuple[object, ...] = ()

    @property
    def labels(self) -> pd.Index:
        """The caller's label for each kept row."""
        return self.index[self.kept]

    def verified(self) -> Rows:
        """The rows, for use after the fit; an error if the caller has since edited their array."""
        if self.digest is not None and not _matches(self.rows.x, self.digest):
            raise DataError(
                "exog has been edited since the fit, which kept no copy of it. "
                "Fit again, or pass exog.copy() if you mean to change the array afterwards."
            )
        return self.rows


def column_digest(x: Floats) -> Floats:
    """A weighted sum of each column, in one pass. It is finite only if the column is."""
    # Multiples of the golden ratio give each row its own weight, so moved rows show too.
    steps = np.arange(len(x)) * 0.6180339887498949
    with np.errstate(all="ignore"):
        return (1.0 + steps - np.floor(steps)) @ x


def _matches(x: Floats, digest: Floats) -> bool:
    # BLAS adds in another order on another number of threads, so rounding is forgiven.
    now = column_digest(x)
    return all(
        np.isfinite(now[j]) and abs(now[j] - digest[j]) <= 1e-13 * np.abs(x[:, j]).sum()
        for j in np.flatnonzero((now != digest) & np.isfinite(digest))
    )
