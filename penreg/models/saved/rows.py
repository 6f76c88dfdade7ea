"""What a file takes from the training rows, and what it must leave out to keep them private.

Cross-products are sums over rows. But when some combination of the columns is nonzero in only one
row, as for a level that only one row has, its products with the other columns are that row.
"""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import PenregError, warn
from penreg.core.spec import DesignSpec

T = TypeVar("T")

#: Above this leverage, the columns single out a row.
LONE = 1 - 1e-8

_CAUSE = "the columns single out a training row, as a level with only one row does"


def if_known(statistic: Callable[[], T]) -> T | None:
    """A statistic of the training rows; None for a result that no longer has them."""
    try:
        return statistic()
    except PenregError:
        return None


def has_lone_level(spec: DesignSpec, means: Floats, weight: float) -> bool:
    """Without the rows: whether a column, or a factor's base level, has a weighted sum of 1."""
    sums = weight * means[: len(spec.names)]
    factors = {variable.label for variable in spec.variables if variable.contrast}
    coded = [term for term in spec.formula_terms if factors.issuperset(term.variables)]
    bases = [weight - sums[term.start : term.stop].sum() for term in coded]
    return bool(np.isclose(np.append(sums, bases), 1, rtol=0, atol=1e-9 + 1e-12 * weight).any())


def announce_withheld(what: str, lost: str) -> None:
    """Tell whoever saves, since it is whoever loads who meets the refusal."""
    warn(
        f"The file leaves out the {what}: {_CAUSE}, and that row could be read from them. The "
        f"loaded result has no {lost}. To keep those, merge or drop the rare levels."
    )


class Withheld:
    """Stands where an array was left out of a file, and refuses every use."""

    def __init__(self, what: str) -> None:
        self.what = what

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise PenregError(
            f"This needs the {self.what}, which the saved model does not hold: {_CAUSE}, and that "
            "row could be read from them. Use the original fit."
        )

    __array__ = __array_ufunc__ = __getitem__ = __iter__ = __len__ = _refuse
    __mul__ = __rmul__ = _refuse
    shape = size = T = property(_refuse)
