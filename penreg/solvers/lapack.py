"""LAPACK's long routines, called so that Ctrl-C and other threads need not wait for them.

scipy's Python wrappers hold the interpreter lock until they return. ctypes releases it.
"""

from ctypes import CFUNCTYPE, PYFUNCTYPE, byref, c_char_p, c_double, c_int, c_void_p, py_object
from ctypes import pythonapi as python
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from penreg.core.arrays import Floats, Ints
from penreg.core.work import checkpoint, run

#: A matrix of up to this order is decomposed in a few tenths of a second.
_BRIEF_ORDER = 1024
_PANEL = 32


@cache
def _routine(name: str) -> Any:
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    signature = PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", python))(capsule)
    address = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", python))
    return CFUNCTYPE(None)(address(capsule, signature))


def _pointer(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.ctypes  # It keeps the array alive for a thread whose caller has given up.
    if isinstance(value, bytes):
        return value
    return byref(c_double(value) if isinstance(value, float) else c_int(value))


def _call(name: str, *arguments: Any) -> None:
    """Scalars go by reference, and arrays by their first element."""
    _routine(name)(*map(_pointer, arguments))


def _info(name: str, operations: float, *arguments: Any) -> int:
    """Call a routine whose last argument is ``info``, on another thread if it will take long."""
    info = np.zeros(1, np.intc)
    if operations < 1e9:
        _call(name, *arguments, info)
    else:
        run(lambda: _call(name, *arguments, info), 5e-11 * operations)
    return int(info[0])


def _copy(matrix: Floats) -> Floats:
    return np.array(matrix, float, order="F")


def add_outer_products(total: Floats, rows: Floats) -> None:
    """Add rows' rows to the upper triangle of the row-major `total`, in place."""
    (count, n), by_row = rows.shape, rows.flags.c_contiguous
    a, way, lead = (rows, b"N", n) if by_row else (np.asfortranarray(rows), b"T", count)
    _call("dsyrk", b"L", way, n, count, 1.0, a, lead, 1.0, total, n)


def cholesky(matrix: Floats) -> tuple[Floats, bool]:
    """The upper factor of a symmetric matrix, and whether it failed to be positive definite."""
    r, m = _copy(matrix), len(matrix)
    failed = _info("dpotrf", m**3 / 3, b"U", m, r, max(m, 1))
    return np.tril(r.T).T, bool(failed)


def pivoted_cholesky(matrix: Floats, tolerance: float = -1.0) -> tuple[Floats, Ints]:
    """The upper factor (rank, m) of a symmetric matrix's reordered columns, and their order."""
    r, m = _copy(matrix), len(matrix)
    order, rank = np.zeros(m, np.intc), np.zeros(1, np.intc)
    _info("dpstrf", m**3 / 3, b"U", m, r, max(m, 1), order, rank, tolerance, np.empty(2 * m))
    return np.triu(r[: rank[0]]), order.astype(np.intp) - 1


def inverse(factor: Floats) -> tuple[Floats, bool]:
    """The inverse of an upper triangular matrix, and whether it has none."""
    r, m = _copy(factor), len(factor)
    return r, bool(_info("dtrtri", m**3 / 3, b"U", b"N", m, r, max(m, 1)))


def back_substitute(factor: Floats, right: Floats, transposed: bool = False) -> Floats:
    """Solve with an upper triangular matrix, which may be empty."""
    x, m = _copy(right), len(right)
    if x.size:
        r, way = np.asfortranarray(factor, float), b"T" if transposed else b"N"
        _info("dtrtrs", m * x.size, b"U", way, b"N", m, x.size // m, r, len(r), x, m)
    return x


def householder(matrix: Floats, block: int) -> tuple[Floats, Floats]:
    """QR in ``dgeqrt``'s compact form. A column-major argument is overwritten."""
    a, (n, p) = np.asfortranarray(matrix, float), matrix.shape
    blocks, room = np.zeros((block, min(n, p)), order="F"), np.empty(block * p)
    at = 0
    # Long work goes a panel at a time, as in dgeqrt itself, so that it can stop in between.
    while (n - at) * (p - at) * (min(n, p) - at) > _BRIEF_ORDER**3 and at + block < min(n, p):
        checkpoint()
        end, panel = at + block, (a[at:, at:], n, blocks[:, at:], block)
        _info("dgeqrt", 0, n - at, block, block, *panel, room)
        sizes = n - at, p - end, block, block
        _info("dgemqrt", 0, b"L", b"T", *sizes, *panel, a[at:, end:], n, room)
        at = end
    last = min(block, n - at, p - at)
    _info("dgeqrt", 0, n - at, p - at, last, a[at:, at:], n, blocks[:, at:], block, room)
    return a, blocks


def reflect(reflectors: Floats, blocks: Floats, right: Floats) -> Floats:
    """The Q of `householder` times a matrix. A column-major `right` is overwritten."""
    c, (n, count), (block, k) = np.asfortranarray(right, float), right.shape, blocks.shape
    q, room = (k, block, reflectors, n, blocks, block), np.empty(block * count)
    _info("dgemqrt", 4 * k * c.size, b"L", b"N", n, count, *q, c, n, room)
    return c


def jacobi_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """U, the singular values and V of a tall matrix, by ``dgejsv``."""
    a, (n, p) = _copy(matrix), matrix.shape
    u, values, v = np.zeros((n, p), order="F"), np.zeros(p), np.zeros((p, p), order="F")
    room = np.zeros(max(6 * p + 2 * p * p, 2 * n + p))
    jobs, spare = (b"F", b"U", b"V", b"R", b"N", b"N"), np.zeros(n + 3 * p, np.intc)
    _info("dgejsv", 50 * n * p * p, *jobs, n, p, a, n, values, u, n, v, p, room, len(room), spare)
    return u, values * (room[0] / room[1]), v


def tridiagonalise(a: Floats) -> Floats:
    """``dsytrd`` on the lower half of a column-major matrix, in place, stopping if asked to.

    The rows of the result (3, m) are the diagonal, the band beside it and the reflectors' scales.
    """
    m, at = len(a), 0
    diagonal, beside, tau = bands = np.zeros((3, m))
    w = np.empty((m, 2 * _PANEL), order="F")
    while m - at > _BRIEF_ORDER:
        checkpoint(1 - (1 - at / m) ** 3)
        end = at + _PANEL
        _call("dlatrd", b"L", m - at, _PANEL, a[at:, at:], m, beside[at:], tau[at:], w, m)
        panels = a[end:, at:], m, w[_PANEL:], m
        _call("dsyr2k", b"L", b"N", m - end, _PANEL, -1.0, *panels, 1.0, a[end:, end:], m)
        at = end
    diagonal[:at] = a.diagonal()[:at]
    _info("dsytrd", 0, b"L", m - at, a[at:, at:], m, *bands[:, at:], w, w.size)
    return bands


def leading_eigen(matrix: Floats, most: int) -> tuple[Floats, Floats]:
    """A symmetric matrix's largest eigenvalues, descending, and their vectors (m, most)."""
    m = len(matrix)
    if m <= _BRIEF_ORDER:
        values, v = np.linalg.eigh(matrix)
    else:
        # The steps of eigh, taken apart so that the work can stop between them.
        a, v, room = _copy(matrix), np.empty((m, m), order="F"), np.empty(1 + 4 * m + m * m)
        values, beside, tau = tridiagonalise(a)
        spare = np.empty(3 + 5 * m, np.intc)
        if _info("dstedc", 0, b"I", m, values, beside, v, m, room, len(room), spare, len(spare)):
            raise np.linalg.LinAlgError("Eigenvalues did not converge")
        for start in range(m - most, m, 512):
            checkpoint(1 - (m - start) / most)
            some = v[:, start : start + 512]
            _info("dormtr", 0, b"L", b"L", b"N", *some.shape, a, m, tau, some, m, room, len(room))
    return values[::-1][:most], np.ascontiguousarray(v[:, ::-1][:, :most])
