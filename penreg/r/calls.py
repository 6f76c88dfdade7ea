"""Results that remember the call that made them, as those of R do."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from numbers import Real
from typing import Any, ParamSpec, TypeVar

import numpy as np

from penreg.r.objects import RObject, r_name
from penreg.report import rformat

P = ParamSpec("P")
T = TypeVar("T", bound="Called")

#: R breaks a line of code at the first chance after this many characters.
_CUTOFF = 60


@dataclass(frozen=True, eq=False, repr=False)
class Called(RObject):
    """A result that prints the call that made it."""

    call: str

    def _after(self: T, call: str) -> T:
        return replace(self, call=call)


def keeps_call(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that its result knows which arguments it was given."""
    order = list(inspect.signature(function).parameters)

    @wraps(function)
    def called(*args: P.args, **kwargs: P.kwargs) -> T:
        given = dict(zip(order, args, strict=False)) | kwargs
        ordered = {name: given[name] for name in order if name in given} | given
        return function(*args, **kwargs)._after(_call(function.__name__, ordered))

    return called


def _call(function: str, arguments: Mapping[str, Any]) -> str:
    """The call in R's spelling. Python cannot tell what the caller's arrays were named."""

    def shown(name: str, value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return str(value).upper()
        if isinstance(value, Real):
            return rformat.format_number(float(value), 15)
        return "NULL" if value is None else f'"{value}"' if isinstance(value, str) else name

    pairs = ((r_name(name), value) for name, value in arguments.items())
    listed = ", ".join(f"{name} = {shown(name, value)}" for name, value in pairs)
    return f"{r_name(function)}({listed})"


def deparsed(code: str) -> str:
    """A formula or a call, broken into lines as R breaks it."""
    lines = [""]
    for piece in re.split(r"(?<= [-+*] )|(?<=, )", code):
        if len(lines[-1]) > _CUTOFF:
            lines.append("    ")
        lines[-1] += piece
    return "\n".join(lines)
