"""Columns that an argument picks out by name, term or position."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from penreg.core.arrays import Bools
from penreg.core.errors import PenregError, suggestion
from penreg.core.spec import DesignSpec


class ColumnFinder:
    """Finds a model's columns by their own names, or else by their term's.

    Attributes
    ----------
    argument : Whose names are looked up, for an error's message.
    columns : The positions for each column's name, with or without its backticks.
    """

    def __init__(self, argument: str, spec: DesignSpec) -> None:
        self.argument, self.spec = argument, spec
        exact: dict[str, list[int]] = {}
        for j, name in enumerate(spec.names):
            exact.setdefault(name, []).append(j)
        self.columns = {name.strip("`"): at for name, at in exact.items()} | exact
        self._terms = {term.label: range(term.start, term.stop) for term in spec.formula_terms}
        self._respelt = {_plain(label): at for label, at in self._terms.items()}

    def __call__(self, name: str, advice: str = "") -> Sequence[int]:
        """The positions that `name` stands for. If there are none, an error with any `advice`."""
        at = self.columns.get(name) or self._terms.get(name) or self._respelt.get(_plain(name))
        if at is None:
            names = self.spec.names
            advice = advice or suggestion(name, [*self._terms, *names])
            raise PenregError(
                f"{self.argument} names {name!r}, which is not a column or a term of the model."
                + (advice or f" The first column is {names[0]!r}.")
            )
        return at


def chosen_columns(name: str, given: Any, spec: DesignSpec) -> Bools:
    """(p,) The columns that `given` lists, or marks with True."""
    p = len(spec.names)
    chosen = np.zeros(p, bool)
    if given is None:
        return chosen
    items = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if len(items) == p and all(isinstance(item, bool | np.bool_) for item in items):
        return np.array(items)
    find = ColumnFinder(name, spec)
    for item in items:
        if isinstance(item, str):
            chosen[find(item)] = True
        elif isinstance(item, Integral) and not isinstance(item, bool) and 0 <= int(item) < p:
            chosen[int(item)] = True
        else:
            raise PenregError(
                f"{name} takes names of columns or terms, or positions from 0 to {p - 1:,}, "
                f"not {item!r:.60}."
            )
    return chosen


def _plain(label: str) -> tuple[str, ...]:
    """A term's label without its spaces, its backticks and the order of its variables."""
    return tuple(sorted("".join(label.replace("`", "").split()).split(":")))
