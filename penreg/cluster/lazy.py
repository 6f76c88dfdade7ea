"""A result for each row of a Dask frame, worked out only when it is asked for."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import pandas as pd

from penreg.cluster import tree
from penreg.cluster.source import attached


def by_partition(
    method: Callable[..., Any],
    blank: Callable[..., Any],
    frame: Any,
    names: Collection[str] | None,
    arguments: dict[str, Any],
) -> Any:
    """`method` of each partition, as a lazy Series or DataFrame on the frame's index.

    Parameters
    ----------
    blank : Does as `method` for a table without rows, which shows the result's columns and types.
    names : The columns that `method` reads; None for all.
    arguments : Keywords for `method`. A Dask Series among them is cut up along with the frame.
    """
    whole, keys = attached(frame, arguments)
    plain = {name: value for name, value in arguments.items() if name not in keys}
    meta = _applied(blank, plain, keys, None, whole._meta)
    if names is not None:
        texts = (value for value in plain.values() if isinstance(value, str))
        whole = tree.projected(whole, {*names, *texts, *keys.values()})
    return whole.map_partitions(partial(_applied, method, plain, keys, meta), meta=meta)


def _applied(
    method: Callable[..., Any],
    plain: dict[str, Any],
    keys: dict[str, str],
    meta: Any,
    part: pd.DataFrame,
) -> Any:
    if meta is not None and not len(part):
        return meta
    columns = {name: part[key] for name, key in keys.items()}
    return method(part.drop(columns=list(keys.values())), **plain, **columns)
