"""Lets a result's methods for new rows take a Dask frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

from penreg.formula.table import library

F = TypeVar("F", bound=Callable[..., Any])


def is_dask(data: Any) -> bool:
    """Whether `data` is a Dask collection, found without importing Dask."""
    return library(data) == "dask"


def partitionwise(method: F) -> F:
    """Make ``method(result, data, **keywords)`` return a lazy collection for a Dask frame."""

    @wraps(method)
    def dispatch(result: Any, *args: Any, **keywords: Any) -> Any:
        data = args[0] if len(args) == 1 else None if args else keywords.get("data")
        if not is_dask(data):
            return method(result, *args, **keywords)
        from penreg.cluster import by_partition

        if not args:
            del keywords["data"]
        spec = result.training.spec
        names = None if spec.formula is None else [column.name for column in spec.columns]
        # The workers are sent the model, but not the rows that it was fitted to.
        light = _with(result, design=None, folds=None)
        on_rows = partial(dispatch, light)
        blank = partial(_without_rows, dispatch, light) if spec.functions else on_rows
        return by_partition(on_rows, blank, data, names, keywords)

    return cast(F, dispatch)


def _with(result: Any, **changes: Any) -> Any:
    return replace(result, training=replace(result.training, **changes))


def _without_rows(method: Callable[..., Any], result: Any, empty: Any, **keywords: Any) -> Any:
    """Start from an empty matrix, since a user's function may fail on an empty column."""
    spec = replace(result.training.spec, formula=None, needs_offset=False)
    keywords = {name: value for name, value in keywords.items() if name != "offset"}
    if keywords.get("weights") is not None:
        keywords["weights"] = 1
    found = method(_with(result, spec=spec), np.empty((0, len(spec.names))), **keywords)
    return found.set_axis(empty.index)
