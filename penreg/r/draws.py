"""R's random draws. Each takes from the stream what R takes, so that later lines still match."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penreg.core.arrays import Floats, Ints
from penreg.core.checks import count, number
from penreg.core.errors import PenregError
from penreg.r.arguments import r_function, unsupported
from penreg.r.state import stream


@r_function
def sample(
    x: Any, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
) -> Any:
    """R's ``sample``.

    Parameters
    ----------
    x : int, sequence, Series or DataFrame
        A number n stands for 1 to n, as in R; ``range(n)`` gives the same draw as positions
        from 0. From a DataFrame, rows are drawn.
    size : number, optional
        How many; all by default. A fraction is dropped.
    replace : bool
    prob : array_like, optional
        A weight for each item.

    Returns
    -------
    ndarray, Series or DataFrame

    Examples
    --------
    >>> from penreg.r import sample, set_seed
    >>> set_seed(1)
    >>> sample(range(10), 3)
    array([8, 3, 6])
    """
    if isinstance(x, Real):
        x = range(1, count("x", x, 1) + 1)
    elif not isinstance(x, range | pd.Series | pd.DataFrame):
        x = np.asarray(x)
        if x.ndim != 1:
            raise PenregError("x must be a number, a sequence of values or a DataFrame.")
    size = len(x) if size is None else int(number("size", size, 0))
    positions = stream().sample(len(x), size, replace, prob)
    return x.start + x.step * positions if isinstance(x, range) else x.take(positions)


@r_function
def rnorm(n: Any, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
    """R's ``rnorm``: `n` normal values. `mean` and `sd` are recycled.

    Examples
    --------
    >>> from penreg.r import rnorm, set_seed
    >>> set_seed(1)
    >>> rnorm(2)
    array([-0.62645381,  0.18364332])
    """
    return stream().rnorm(_how_many(n), mean, sd)


@r_function
def runif(n: Any, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
    """R's ``runif``: `n` uniform values. The limits are recycled.

    Examples
    --------
    >>> from penreg.r import runif, set_seed
    >>> set_seed(1)
    >>> runif(2)
    array([0.26550866, 0.3721239 ])
    """
    return stream().runif(_how_many(n), min, max)


@r_function
def rbinom(n: Any, size: ArrayLike, prob: ArrayLike) -> Ints:
    """R's ``rbinom`` with ``size=1``: `n` zeros and ones. `prob` is recycled.

    Examples
    --------
    >>> from penreg.r import rbinom, set_seed
    >>> set_seed(1)
    >>> rbinom(5, 1, 0.5)
    array([0, 0, 1, 1, 0])
    """
    if np.any(np.asarray(size) != 1):
        raise unsupported("rbinom", "a size other than 1")
    return stream().rbinom(_how_many(n), prob)


def _how_many(n: Any) -> int:
    """R reads a vector in the place of `n` as its length."""
    return len(n) if np.ndim(n) else int(number("n", n, 0))
