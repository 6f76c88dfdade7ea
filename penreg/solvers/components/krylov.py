"""Partial least squares for one response, from cross-products."""

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.work import DONE, STOP, checkpoint, signals
from penreg.solvers.kernel import inner, kernel


def pls_directions(
    gram: Floats, xy: Floats, most: int, blur: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The projection and loadings, (p, k), and the slopes and squares, (k,).

    There are `most` components, unless a direction r comes first whose score has a sum of squares
    below ``blur @ r**2``, the level at which `gram` can no longer be believed.
    """
    axes, directions, loadings = np.zeros((3, most, len(xy)))
    slopes, squares = np.zeros((2, most))
    gram, gradient = np.ascontiguousarray(gram), xy.copy()
    k = _components(gram, gradient, blur, axes, directions, loadings, slopes, squares, signals())
    checkpoint()
    return directions[:k].T, loadings[:k].T, slopes[:k], squares[:k]


@kernel
def _components(
    gram: Floats,
    gradient: Floats,
    blur: Floats,
    axes: Floats,
    directions: Floats,
    loadings: Floats,
    slopes: Floats,
    squares: Floats,
    signal: Floats,
) -> int:
    """Dayal and MacGregor (1997), Improved PLS algorithms, with full reorthogonalisation.

    `gram` is (p, p); `axes`, the loading weights, `directions` and `loadings` are (k, p). Each
    axis comes from the last loading, as in Lanczos' method. That is the direction of the gradient,
    and stays well defined once the gradient has shrunk to rounding error.
    """
    most, p = axes.shape
    for a in range(most):
        if signal[STOP]:
            return a
        signal[DONE] = a / most
        axis, direction, loading = axes[a], directions[a], loadings[a]
        for j in range(p):
            axis[j] = -loadings[a - 1, j] if a else gradient[j]
        if not _make_new(axes, a):
            _restart(axes, a)
        for j in range(p):
            direction[j] = axis[j]
        _remove(direction, directions, loadings, a)
        _remove(direction, directions, loadings, a)
        square, doubt, along = 0.0, 0.0, 0.0
        for j in range(p):
            loading[j] = _dot(gram[j], direction)
            square += direction[j] * loading[j]
            doubt += blur[j] * direction[j] * direction[j]
            along += direction[j] * gradient[j]
        if not square > doubt:
            return a
        for j in range(p):
            loading[j] /= square
            gradient[j] -= along * loading[j]
        slopes[a], squares[a] = along / square, square
    return most


@inner
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inner
def _remove(vector: Floats, basis: Floats, duals: Floats, count: int) -> None:
    for k in range(count):
        share = _dot(duals[k], vector)
        for j in range(len(vector)):
            vector[j] -= share * basis[k, j]


@inner
def _make_new(axes: Floats, a: int) -> bool:
    """Make row `a` a unit vector at right angles to those above it, if anything of it is left."""
    axis = axes[a]
    for attempt in range(5):
        size = np.sqrt(_dot(axis, axis))
        if size == 0:
            break
        for j in range(len(axis)):
            axis[j] /= size
        if attempt > 1 and size > 0.5:
            return True
        _remove(axis, axes, axes, a)
    return False


@inner
def _restart(axes: Floats, a: int) -> None:
    """The fit is already least squares, as in a balanced design: take the least used column."""
    best, least = 0, np.inf
    for j in range(axes.shape[1]):
        axes[a, j], used = 0.0, 0.0
        for k in range(a):
            used += axes[k, j] * axes[k, j]
        if used < least:
            best, least = j, used
    axes[a, best] = 1.0
    _make_new(axes, a)
