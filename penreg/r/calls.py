"""Results that remember the call that made them, as those of R do."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from numbers import Real
from typing import Any, ParamSpec, TypeVar

import numpy as np

from penreg.r.objects import RObject
from penreg.report import rformat

P = ParamSpec("P")
T = TypeVar("T", bound="Called")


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

    pairs = ((name.rstrip("_").replace("_", "."), value) for name, value in arguments.items())
    listed = ", ".join(f"{name} = {shown(name, value)}" for name, value in pairs)
    return f"{function.replace('_', '.')}({listed})"
