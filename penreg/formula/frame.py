"""R's model frame: a formula's variables worked out on a table, with their faults marked."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.errors import DataError
from penreg.core.spec import Variable
from penreg.formula.evaluate import Evaluator, unusable
from penreg.formula.selection import check_finite
from penreg.formula.syntax import Node
from penreg.formula.table import row_label
from penreg.formula.values import Unusable, Value, any_in_row, numbers, recode


class Frame:
    """Variables on all rows, before any are dropped.

    Attributes
    ----------
    values : By label.
    missing : The rows that lack a value, by the column or expression to blame.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.index = evaluator, evaluator.table.index
        self.values: dict[str, Value] = {}
        self.missing: dict[str, Bools] = {}
        self.faults: list[tuple[str, Bools, list[tuple[str, Value]]]] = []

    def add(self, node: Node, evaluator: Evaluator | None = None) -> Value:
        """Work out one variable; with another `evaluator` if new rows will not need it."""
        evaluator = evaluator or self.evaluator
        value = self.values[node.text] = evaluator.variable(node)
        if value is evaluator.table.fetched.get(node.value):
            return value
        if value.data.min(initial=0) >= 0 if value.coded else np.isfinite(value.data).all():
            return value
        absent, spoiled = value.missing(), evaluator.spoiled
        columns = [(n, evaluator.columns[n]) for n in node.names() if n in evaluator.columns]
        fault = np.zeros_like(absent) if value.coded else any_in_row(np.isinf(value.data))
        if spoiled is not None:
            fault, absent = fault | (absent & spoiled), absent & ~spoiled
        if fault.any():
            self.faults.append((node.text, fault, columns))
        unexplained = absent
        for name, column in columns:
            lacking = column.missing()
            self.mark(name, absent & lacking)
            unexplained = unexplained & ~lacking
        self.mark(node.text, unexplained)
        return value

    def mark(self, name: str, rows: Bools) -> None:
        """Record that `rows` lack a value for `name`."""
        if rows.any():
            self.missing[name] = self.missing.get(name, False) | rows

    def check(self, kept: Ints, ignored: Container[str] = ()) -> None:
        """Refuse infinity, and NaN made by arithmetic, in the kept rows."""
        for label, fault, columns in self.faults:
            if label not in ignored and (bad := kept[fault[kept]]).size:
                for name, column in columns:
                    check_finite(name, column.data, bad, self.index)
                raise DataError(
                    f"{label} is NaN or infinite in {len(bad):,} of {len(kept):,} rows, first "
                    f"in row {row_label(self.index, bad[0])}. Change the term, as log(x + 1) "
                    "does for zeros, or leave those rows out."
                )

    def rows(self, labels: Iterable[str], kept: Ints) -> dict[str, Value]:
        """Some variables on the kept rows."""
        if np.array_equal(kept, np.arange(len(self.index))):
            return {label: self.values[label] for label in labels}
        return {label: self.values[label].take(kept) for label in labels}


def encode(variables: Iterable[Variable], values: Mapping[str, Value]) -> dict[str, Any]:
    """Each variable's numbers, or its positions among the levels that it was trained with."""
    encoded = {}
    data: Floats | Ints
    for variable in variables:
        value = values[variable.label]
        try:
            if variable.contrast is None:
                data = numbers(value)
                if data.size != len(data) * len(variable.suffixes):
                    raise Unusable(f"it had {len(variable.suffixes)} columns in training")
            elif value.kind == "logical" and variable.levels == (False, True):
                data = value.data.astype(np.intp)
            else:
                data = recode(value, variable.levels)
        except Unusable as problem:
            raise unusable(variable.label, problem) from None
        encoded[variable.label] = data
    return encoded
