"""Columns that stand for classes: those of a response of counts, and of an offset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from penreg.core.arrays import Floats
from penreg.core.design import Design
from penreg.formula.table import Table, is_table, plain_label
from penreg.formula.values import Value, level_key


def with_classes(design: Design, response: Value | None, offset: Any, endog: Any = None) -> Design:
    """Name the columns of counts, and put the offset's columns in the order of the classes.

    `offset` and `endog` are as the caller gave them.
    """
    if response is not None and design.rows.y.ndim == 2:
        labels = _labels(endog) if is_table(endog) else response.names
        width = design.rows.y.shape[1]
        if "" in labels or len(set(labels)) != width:
            labels = tuple(range(1, width + 1))
        design = replace(design, counted=labels)
    values = in_class_order(design.rows.offset, offset, design.spec.classes or design.counted)
    if values is design.rows.offset:
        return design
    return replace(design, rows=replace(design.rows, offset=values))


def in_class_order(
    values: Floats | None, given: Any, classes: Sequence[Any] | None
) -> Floats | None:
    """An offset's `values`, by name if the table `given` has a column for every class."""
    if values is None or values.ndim == 1 or not classes or not is_table(given):
        return values
    places = pd.Index(map(level_key, _labels(given))).get_indexer(list(map(level_key, classes)))
    return values if (places < 0).any() else values.take(places, axis=1)


def _labels(table: Any) -> tuple[Any, ...]:
    return tuple(map(plain_label, Table(table).keys.values()))
