"""How kernels are compiled, and how they reach BLAS and LAPACK."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, event, types
from numba.extending import get_cython_function_address, intrinsic

F = TypeVar("F", bound=Callable[..., Any])

#: Sums may be reordered and fused for vector instructions; NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder can be written to, so each process compiles afresh.
        return cast(F, numba.njit(**_OPTIONS)(function))


def inner(function: F) -> F:
    """A kernel that only kernels call. Without a Python wrapper it compiles in half the time."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def part(function: F) -> F:
    """An `inner` kernel that allocates nothing, and so need not count references to its arrays."""
    return cast(F, numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


class _Notice(event.Listener):
    """Says once why the first call waits."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("penreg."):
            self.said = True
            print("penreg: compiling a solver; later calls will not wait.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())

#: Character arguments of BLAS and LAPACK.
LOWER, UPPER, PLAIN, TRANSPOSED, RIGHT = (np.uint8(ord(letter)) for letter in "LUNTR")
LEFT, NON_UNIT = LOWER, PLAIN

_ROUTINES = {
    "blas": "dgemm dgemv dger dsymm dsymv dsyr dsyrk dtrmm dtrmv dtrsm dtrsv",
    "lapack": "dgeqrf dgeqrt dormtr dpotrf dpotri dpotrs dpstrf dsterf dsytrd dtpqrt dtrtri",
}
for _library, _names in _ROUTINES.items():
    for _name in _names.split():
        _address = get_cython_function_address(f"scipy.linalg.cython_{_library}", _name)
        binding.add_symbol(f"penreg_{_name}", _address)


@intrinsic(prefer_literal=True)
def fortran(typing: Any, name: Any, arguments: Any) -> Any:
    """In a kernel, ``fortran("dgemv", (PLAIN, m, n, 1.0, a, lda, ...))`` calls scipy's routine.

    Scalars are passed by reference and arrays by their first element, so Fortran sees a row-major
    matrix as its transpose. Give ``info`` as an int32 array. Unlike scipy's Python wrappers, this
    works in place on part of an array and does not hold the interpreter lock.
    """
    if not isinstance(name, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = []
        for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[1]), strict=True):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                if isinstance(kind, types.Integer) and kind.bitwidth > 32:
                    value = builder.trunc(value, ir.IntType(32))
                pointer = cgutils.alloca_once_value(builder, value)
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        symbol = f"penreg_{name.literal_value}"
        builder.call(cgutils.get_or_insert_function(builder.module, shape, symbol), pointers)
        return context.get_dummy_value()

    return types.none(name, arguments), generate
