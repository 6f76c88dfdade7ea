"""Names for the arrays that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
#: A contiguous float64 array in either order, or a canonical ``scipy.sparse.csc_array``.
Matrix: TypeAlias = Any


def is_sparse(x: Matrix) -> bool:
    """Whether a `Matrix` is the sparse kind, without importing scipy.sparse."""
    return not isinstance(x, np.ndarray)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that refuses writes. It also gives a kernel one signature for all callers' arrays."""
    view = array.view()
    view.flags.writeable = False
    return view


def take_rows(x: Matrix, positions: Ints, minus: Floats | None = None) -> Floats:
    """A dense copy of some rows, less a row vector, read in the order that suits `x`."""
    if is_sparse(x):
        block = x[positions].toarray()
    elif minus is not None and len(positions) > 64 and (np.diff(positions) == 1).all():
        return x[positions[0] : positions[-1] + 1] - minus
    elif x.flags.f_contiguous:
        block = x.T.take(positions, axis=1).T
    else:
        block = x[positions]
    if minus is not None:
        block -= minus
    return block
