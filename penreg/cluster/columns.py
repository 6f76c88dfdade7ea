"""The kind of each column, and a factor's categories, over all partitions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import pandas as pd

from penreg.cluster import tree
from penreg.cluster.sketches import check_distinct
from penreg.core.errors import DataError
from penreg.core.spec import Column, Label
from penreg.formula.evaluate import Evaluator
from penreg.formula.table import Table

_HOLDS = {"number": "numbers", "logical": "TRUE or FALSE", "text": "text", "factor": "categories"}


def learn_columns(frame: Any, names: Sequence[str]) -> dict[str, Column]:
    """Describe the columns. Only those whose dtype leaves doubt are read."""
    table = Table(frame._meta)
    columns, unsure = _described(table, names), []
    for name in names:
        dtype = table.raw(name).dtype
        if isinstance(dtype, pd.CategoricalDtype):
            unsure += [] if frame[table.keys[name]].cat.known else [name]
        elif dtype != "object" and pd.api.types.is_string_dtype(dtype):
            columns[name] = Column(name, "text")
        elif dtype.kind not in "biuf":
            unsure.append(name)
    if unsure:
        columns |= tree.reduce(frame, unsure, partial(_seen, unsure), _merged)
    return columns


def _described(table: Table, names: Sequence[str]) -> dict[str, Column]:
    evaluator = Evaluator(table)
    for name in names:
        evaluator.lookup(name)
    return {column.name: column for column in evaluator.described_columns()}


def _seen(names: list[str], part: pd.DataFrame, number: int) -> dict[str, Column]:
    """A column without a value in this partition says nothing of its kind."""
    table = Table(part)
    found = _described(table, names).items()
    return {n: column for n, column in found if column.kind == "factor" or table.raw(n).count()}


def _merged(parts: Sequence[dict[str, Column]]) -> dict[str, Column]:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: reduce(_joined, [part[name] for part in parts if name in part]) for name in names}


def _joined(a: Column, b: Column) -> Column:
    if a.kind != b.kind:
        raise DataError(
            f"{a.name} holds {_HOLDS[a.kind]} in some partitions and {_HOLDS[b.kind]} in others. "
            "Give it one type, as with astype."
        )
    levels = tuple(dict.fromkeys(a.levels + b.levels))
    check_distinct(a.name, len(levels))
    if a.levels == _sorted(a.levels) and b.levels == _sorted(b.levels):
        # pandas sorts the categories that it finds itself, so these are the whole column's.
        return replace(a, levels=_sorted(levels))
    if a.ordered and a.levels != b.levels:
        raise DataError(
            f"{a.name} is ordered, but its partitions have different categories. "
            "Give them all, in order, with cat.set_categories."
        )
    return replace(a, levels=levels)


def _sorted(levels: tuple[Label, ...]) -> tuple[Label, ...]:
    return tuple(sorted(levels, key=lambda level: (isinstance(level, str), level)))
