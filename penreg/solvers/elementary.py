"""exp and log for kernels. Unlike the C library's, they run on vector registers."""

import numpy as np

from penreg.solvers.kernel import part


@part
def exponential(x: float) -> tuple[float, float]:
    """s and t with exp(x) = s (1 + t), for x held between -700 and 300."""
    x = min(max(x, -700.0), 300.0)
    k = np.floor(x * 1.4426950408889634 + 0.5)
    r = x - k * 0.6931471805599453
    t = 1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r / 479001600)))
    t = 1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * t)))))
    return np.int64(np.int64(np.int32(k) + 1023) << 52).view(np.float64), r + r * r * t


@part
def logarithm(x: float) -> float:
    """log x, for x of at least 1, from the series of artanh."""
    k = (np.float64(x * 1.4142135623730951).view(np.int64) >> 52) - 1023
    near = np.int64(np.float64(x).view(np.int64) - (k << 52)).view(np.float64)
    r = (near - 1) / (near + 1)
    s = r * r
    t = 1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19))))
    t = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * t))))
    return np.int32(k) * 0.6931471805599453 + 2 * r * t
