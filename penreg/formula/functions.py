"""The one table of the functions that a formula may call."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from penreg.core.errors import listing, suggestion
from penreg.core.spec import Contrast
from penreg.formula.operators import elementwise
from penreg.formula.values import Unusable, Value


@dataclass(frozen=True)
class Function:
    """A function of the formula language."""

    compute: Callable[..., Any]
    apply: Callable[..., Value] | None = None
    arithmetic: bool = False

    def match(self, tags: Sequence[str], arguments: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        return arguments, {}


NAMED_CONTRASTS: dict[str, Contrast] = {}
FUNCTIONS = {
    "I": Function(lambda x: x),
    "offset": Function(lambda x: x),
    "log": Function(lambda x: elementwise(np.log, x), arithmetic=True),
}
