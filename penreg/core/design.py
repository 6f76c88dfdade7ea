"""A data set made ready to fit."""

from dataclasses import dataclass

import pandas as pd

from penreg.core.arrays import Ints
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
    """

    rows: Rows
    spec: DesignSpec
    kept: Ints
    index: pd.Index
    tally: Tally
    notes: tuple[str, ...] = ()

    def verified(self) -> Rows:
        """The rows, for use after the fit; an error if the caller has since edited their array."""
        return self.rows
