"""The arrays that the kernels of cyclic descent read and write.

There are n rows, p columns and K linear predictors: one, or one for each multinomial class.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.core.arrays import Bools, Floats, Ints

BINOMIAL, POISSON, MULTINOMIAL = range(3)


class Gram(NamedTuple):
    """Mean cross-products, with each row padded to whole `lanes`.

    The "residual" is then its mean product with each column, padded likewise.
    """

    cross: Floats


class Dense(NamedTuple):
    """The transposed matrix, (p, n), which is centred as it is read."""

    values: Floats
    centre: Floats


class Sparse(NamedTuple):
    """Compressed columns, which are never centred. Unsigned positions need no wrapping."""

    values: Floats
    rows: Any
    starts: Any
    even: bool  # Whether all rows always weigh the same, which halves the scattered reads.


class Problem(NamedTuple):
    """What stays fixed along a path. The first seven are (p,), mostly as in `Scaling`."""

    shrink: Floats  # 1 / scale
    centre: Floats  # What the storage leaves to be subtracted.
    norms: Floats  # The root of the weighted mean square.
    factors: Floats
    lower: Floats
    upper: Floats
    usable: Bools
    y: Floats  # (K, n)
    w: Floats  # (n,), summing to 1
    ones: Floats  # (n,)
    offset: Floats  # (K, n)
    family: int
    mix: float
    intercept: bool
    tolerance: float
    most_passes: int
    most_entered: int
    signals: Floats


#: The numbers in a `State` that change.
TOTALS = np.dtype(
    [
        ("passes", np.intp),
        ("entered", np.intp),
        ("candidates", np.intp),
        ("warm", np.intp),  # Whether an active pass has ever run.
        ("saturated", np.intp),  # Whether the working weights have vanished.
        ("previous", float),  # The last lambda.
        ("gain", float),  # The fall in the weighted sum of squares.
        ("weight", float),  # The sum of the working weights.
        ("residual", float),  # The sum of the true residuals.
        ("pending", float),  # The true residual is the stored one plus this times the weight.
    ]
)


class State(NamedTuple):
    """What descent changes, and carries from one lambda to the next."""

    totals: Any
    intercepts: Floats  # (K,)
    coefs: Floats  # (K, p)
    before: Floats  # (p,), the coefficients at the start of a least-squares problem
    entered: Ints  # The columns that have ever been nonzero, in order of entry.
    candidates: Ints  # The columns that a full pass visits, in column order.
    has_entered: Bools
    is_candidate: Bools
    sums: Floats  # (p,), of each stored column under the working weights
    curvature: Floats  # (p,)
    bounds: Floats  # (p,), on the size of the gradient at the residual `checked`
    tight: Bools  # Whether the bound is the gradient's size itself.
    residual: Floats  # (K, n), times the working weights
    residual_sums: Floats  # (K,), as of the last reweighting
    checked: Floats  # (K, n)
    weights: Floats  # (n,)
    eta: Floats  # (K, n)
    odds: Floats  # (K, n), exp(eta)
    all_odds: Floats  # (n,), summed over the classes; the binomial's first class has odds of 1
    ranked: Floats  # (K,), room for sorting


class Models(NamedTuple):
    """Room for the models at L lambdas. Coefficients are in order of entry."""

    intercepts: Floats  # (L, K)
    coefs: Floats  # (L, K, p)
    sizes: Ints
    losses: Floats  # Minus the mean log-likelihood, or minus `gain`, up to a constant.
    passes: Ints
