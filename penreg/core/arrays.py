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
