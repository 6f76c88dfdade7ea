"""The vocabulary of the schema.

A rule takes a value, and the lengths that the document's named axes have had so far. It returns the
value, with tuples for lists, or raises `Malformed`.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

Sizes: TypeAlias = dict[str, int]
Rule: TypeAlias = Callable[[Any, Sizes], Any]
#: A JSON object whose values may be arrays.
Record: TypeAlias = dict[str, Any]


class Malformed(ValueError):
    """A value that breaks its rule. `place` gathers the fields that lead to it."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.place: list[str] = []

    def __str__(self) -> str:
        return f"{'.'.join(reversed(self.place)) or 'its model'} {self.args[0]}"


def _plain(value: Any) -> Any:
    """Results hold NumPy's scalars as often as Python's."""
    return value.item() if isinstance(value, np.generic) else value


def _typed(description: str, *types: type) -> Rule:
    def rule(value: Any, _: Sizes) -> Any:
        if type(value) not in types and type(value := _plain(value)) not in types:
            raise Malformed(f"is not {description}")
        return value

    return rule


TEXT = _typed("text", str)
FLAG = _typed("true or false", bool)
NUMBER = _typed("a number", float, int)
LABEL = _typed("a label", str, int, float, bool)
_LIST = _typed("a list", list, tuple)
_OBJECT = _typed("an object", dict)


def whole(low: int = 0, high: int = 2**63 - 1) -> Rule:
    """An integer between the limits, both included."""

    def rule(value: Any, _: Sizes) -> Any:
        value = _plain(value)
        if type(value) is not int or not low <= value <= high:
            raise Malformed(f"is not a whole number from {low:,} to {high:,}")
        return value

    return rule


def position(axis: str, end: bool = False) -> Rule:
    """A position from 0 along an axis; with `end`, the axis's length too."""
    return lambda value, sizes: whole(0, sizes[axis] - 1 + end)(value, sizes)


def one_of(*words: str) -> Rule:
    """One of some fixed words."""

    def rule(value: Any, _: Sizes) -> Any:
        if type(value) is not str or value not in words:
            raise Malformed(f"is not one of {', '.join(map(repr, words))}")
        return value

    return rule


def maybe(rule: Rule) -> Rule:
    """Null, or else what `rule` asks."""
    return lambda value, sizes: None if value is None else rule(value, sizes)


def many(rule: Rule, axis: str = "") -> Rule:
    """A list, as long as `axis` if one is named."""

    def each(value: Any, sizes: Sizes) -> Any:
        _LIST(value, sizes)
        if axis:
            _measure(axis, len(value), sizes)
        return tuple([rule(item, sizes) for item in value]) if value else ()

    return each


def array(dtype: type, *axes: str | int) -> Rule:
    """An array whose axes have these names or these lengths."""

    def rule(value: Any, sizes: Sizes) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype != dtype or value.ndim != len(axes):
            raise Malformed(f"is not a {len(axes)}-dimensional array of {dtype.__name__}")
        for axis, length in zip(axes, value.shape, strict=True):
            _measure(axis, length, sizes)
        return value

    return rule


def either(first: Rule, second: Rule) -> Rule:
    """What one of two rules asks."""

    def rule(value: Any, sizes: Sizes) -> Any:
        try:
            return first(value, sizes)
        except Malformed:
            return second(value, sizes)

    return rule


def positions(axis: str, among: str) -> Rule:
    """An array of ascending positions along the axis `among`."""

    def rule(value: Any, sizes: Sizes) -> Any:
        array(np.int64, axis)(value, sizes)
        if len(value) and (value[0] < 0 or value[-1] >= sizes[among] or any(np.diff(value) <= 0)):
            raise Malformed(f"is not a list of ascending positions below {sizes[among]:,}")
        return value

    return rule


def record(*own: str, **fields: Rule) -> Rule:
    """An object with these fields. The `own` axes may have other lengths in other objects."""

    def rule(value: Any, sizes: Sizes) -> Any:
        _OBJECT(value, sizes)
        checked = {}
        for name, field in fields.items():
            try:
                if name not in value:
                    raise Malformed("is missing")
                checked[name] = field(value[name], sizes)
            except Malformed as problem:
                problem.place.append(name)
                raise
        for axis in own:
            sizes.pop(axis, None)
        return checked

    return rule


def variant(field: str, rules: Mapping[str, Rule]) -> Rule:
    """An object whose `field` says which rule the rest of it follows."""
    tag = record(**{field: one_of(*rules)})

    def rule(value: Any, sizes: Sizes) -> Any:
        head = tag(value, sizes)
        return head | rules[head[field]](value, sizes)

    return rule


def _measure(axis: str | int, length: int, sizes: Sizes) -> None:
    wanted = sizes.setdefault(axis, length) if isinstance(axis, str) else axis
    if length != wanted:
        raise Malformed(f"has {length:,} entries where there should be {wanted:,}")
