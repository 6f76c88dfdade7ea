"""What penreg raises and how it warns."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from itertools import islice


class PenregError(ValueError):
    """Bad input. The message names the argument or column, the cause, and what to do."""


class FormulaError(PenregError):
    """A formula that cannot be read or evaluated."""


class DataError(PenregError):
    """Values that cannot be fitted or predicted."""


class PenregWarning(UserWarning):
    """The call worked, but perhaps not as its author meant."""


#: The modules whose frames lie between a user's call and a warning.
_INSIDE = ("penreg", "functools")
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect what this thread would `warn` of, to pass on to a caller who is elsewhere."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)


def warn(message: str) -> None:
    """Warn, pointing at the first line outside this package."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _INSIDE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PenregWarning, stacklevel=level)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, counting those past `most`."""
    rest = iter(items)
    shown = ", ".join(map(str, islice(rest, most)))
    more = sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the known words near `word`; or nothing."""
    by_key = {name.strip().casefold(): name for name in known}
    typed = word.strip().casefold()
    same = [key for key in by_key if key.rstrip("_") == typed]
    near = same or get_close_matches(typed, by_key, n=3)
    return f" Did you mean {' or '.join(repr(by_key[key]) for key in near)}?" if near else ""
