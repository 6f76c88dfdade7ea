"""From a user's data and `cv` to a `Training` for the result and a `Split` for the solver."""

from numbers import Real
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.design import Design
from penreg.core.errors import PenregError
from penreg.core.random import RandomStream
from penreg.formula import FormulaInput, Input
from penreg.models.from_dask import prepare_dask
from penreg.models.lazy import is_dask
from penreg.models.training import Training, require_variation
from penreg.tuning.folds import Draw, Folds
from penreg.tuning.split import Split


def prepare(
    source: Input,
    cv: Any = None,
    seed: int = 1,
    *,
    response: str = "numeric",
    sparse: bool = False,
    draw: Draw = "glmnet",
    factored: bool = False,
) -> tuple[Training, Split]:
    """Build the design and its folds. `response` and `sparse` are as for ``Input.design``.

    A Dask frame gives no design, and a split that holds each fold's moments in place of rows.
    If `factored` and the columns are nearly dependent, it is read again for the moments' `root`.
    """
    if isinstance(cv, bool | np.bool_):
        raise PenregError(f"cv={cv} is not a fold count. Use cv=10, or cv=None for no validation.")
    if isinstance(source, FormulaInput) and is_dask(source.data):
        return prepare_dask(source, cv, seed, response, factored)
    reserved = (cv,) if isinstance(cv, str) and cv != "loo" else ()
    design = source.design(response=response, reserved=reserved, sparse=sparse)
    if response == "numeric":
        require_variation(design)
    folds = None if cv is None else _folds(source, design, cv, seed, draw)
    return Training.of(design, folds), Split(design.rows, folds)


def _folds(source: Input, design: Design, cv: Any, seed: int, draw: Draw) -> Folds:
    rows = design.rows
    n = len(rows.y)
    if isinstance(cv, str) and cv == "loo":
        return Folds.from_codes(np.arange(n))
    if isinstance(cv, Real):
        stream = RandomStream(seed)
        strata = rows.y if design.spec.classes and rows.y.ndim == 1 else None
        return Folds.drawn(n, checks.count("cv", cv, 2), stream, draw, strata)
    if hasattr(cv, "get_n_splits"):
        return _from_splitter(cv, design)
    if hasattr(cv, "__next__"):
        cv = list(cv)
    if isinstance(cv, list | tuple) and cv and isinstance(cv[0], list | tuple):
        return Folds.from_pairs(cv, design.kept, design.tally.given)
    return Folds.from_labels(source.per_row(cv, "cv", design))


def _from_splitter(splitter: Any, design: Design) -> Folds:
    # PredefinedSplit has an entry for each of the caller's rows, the dropped ones too.
    if hasattr(splitter, "test_fold"):
        return Folds.from_pairs(splitter.split(), design.kept, design.tally.given)
    n = len(design.kept)
    try:
        pairs = list(splitter.split(design.rows.x, design.rows.y))
    except ValueError as error:
        raise PenregError(
            f"cv={splitter!r:.60} cannot split the {n:,} rows used: {error} To give a splitter "
            "groups, pass cv=list(splitter.split(data, groups=...))."
        ) from error
    return Folds.from_pairs(pairs, np.arange(n), n)
