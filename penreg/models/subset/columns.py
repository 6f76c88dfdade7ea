"""Columns that an argument picks out by name, term or position."""

from numbers import Integral
from typing import Any

import numpy as np

from penreg.core.arrays import Bools
from penreg.core.errors import PenregError, suggestion
from penreg.core.spec import DesignSpec


def chosen_columns(name: str, given: Any, spec: DesignSpec) -> Bools:
    """(p,) The columns that `given` lists, or marks with True."""
    p = len(spec.names)
    chosen = np.zeros(p, bool)
    if given is None:
        return chosen
    items = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if len(items) == p and all(isinstance(item, bool | np.bool_) for item in items):
        return np.array(items)
    for item in items:
        if isinstance(item, str):
            chosen[_named(name, item, spec)] = True
        elif isinstance(item, Integral) and not isinstance(item, bool) and 0 <= int(item) < p:
            chosen[int(item)] = True
        else:
            raise PenregError(
                f"{name} takes names of columns or terms, or positions from 0 to {p - 1:,}, "
                f"not {item!r:.60}."
            )
    return chosen


def _named(name: str, label: str, spec: DesignSpec) -> list[int]:
    """A column's own name outranks a term's."""
    places = [j for j, column in enumerate(spec.names) if label in (column, column.strip("`"))]
    for term in spec.formula_terms:
        if not places and _parts(term.label) == _parts(label):
            places = list(range(term.start, term.stop))
    if not places:
        known = [*(term.label for term in spec.formula_terms), *spec.names]
        raise PenregError(
            f"{name} names {label!r}, which is not a column or a term of the model."
            + (suggestion(label, known) or f" The first column is {spec.names[0]!r}.")
        )
    return places


def _parts(label: str) -> set[str]:
    return {part.strip("` ") for part in label.split(":")}
