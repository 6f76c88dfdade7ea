"""Five teaching data sets from R. ``data/README.md`` gives their sources and terms."""

import json
from pathlib import Path

import pandas as pd

from penreg.core.checks import one_of

__all__ = ["NAMES", "load"]

#: What `load` accepts.
NAMES = ("CPS85", "Credit", "Hitters", "KidsFeet", "SAT")
_FOLDER = Path(__file__).parent / "data"


def load(name: str) -> pd.DataFrame:
    """A fresh copy of an embedded data set, as R's ``data(name)`` gives it.

    Parameters
    ----------
    name : {"CPS85", "Credit", "Hitters", "KidsFeet", "SAT"}
        Credit and Hitters are those of R's ISLR2; the others are mosaicData's.

    Returns
    -------
    DataFrame
        R's values and column order. Factors are categorical, with R's levels. Hitters is indexed
        by R's row names; the others have none, and so count from 0.

    Examples
    --------
    >>> from penreg import datasets
    >>> datasets.load("Hitters").shape
    (322, 20)
    """
    one_of("name", name, NAMES)
    columns = json.loads((_FOLDER / "columns.json").read_bytes())[name]
    types = {
        column: pd.CategoricalDtype(kind) if isinstance(kind, list) else kind
        for column, kind in columns.items()
    }
    row_names = 0 if name == "Hitters" else None
    return pd.read_csv(_FOLDER / f"{name}.csv", dtype=types, index_col=row_names)
