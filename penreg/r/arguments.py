"""R's abbreviated values, and the refusal of its arguments that have no counterpart here."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from penreg.core import checks
from penreg.core.errors import PenregError, suggestion

P = ParamSpec("P")
T = TypeVar("T")


class UnsupportedError(PenregError, TypeError):
    """An argument, or a value of one, that R may accept and `penreg.r` does not."""


def unsupported(function: str, what: str, advice: str = "") -> UnsupportedError:
    """The error to raise when `function` is given `what`, such as ``'method="simpls"'``."""
    return UnsupportedError(f"{function}() in penreg.r does not support {what}. {advice}".strip())


def r_function(function: Callable[P, T], name: str | None = None) -> Callable[P, T]:
    """Decorate a function so that a keyword outside its signature is refused, in R's terms."""
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return function
    known = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        for keyword in kwargs:
            if keyword not in known:
                advice = suggestion(keyword, known).strip() or f"It takes {', '.join(known)}."
                raise unsupported(name or function.__name__, f"the argument {keyword!r}", advice)
        return function(*args, **kwargs)

    return checked


def abbreviated(name: str, value: Any, choices: Collection[str]) -> str:
    """The one among `choices` that `value` begins, as R's ``match.arg`` finds it."""
    matches = [word for word in choices if isinstance(value, str) and word.startswith(value)]
    return matches[0] if len(matches) == 1 else checks.one_of(name, value, choices)
