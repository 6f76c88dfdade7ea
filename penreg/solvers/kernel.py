"""How kernels are compiled, and how they reach BLAS and LAPACK."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, event, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import get_cython_function_address

from penreg.core.work import announce, run

F = TypeVar("F", bound=Callable[..., Any])
#: Callers do not pass an intrinsic's first argument, which a type checker cannot know.
intrinsic: Any = numba.extending.intrinsic

#: Sums may be reordered and fused for vector instructions; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_PART: dict[str, Any] = _INNER | {"_nrt": False}


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk."""
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder can be written to, so each process compiles afresh.
        dispatcher = numba.njit(**_OPTIONS)(function)
        _Notice.outlook = "set NUMBA_CACHE_DIR to a writable folder to keep it for next time"
    # On the caller's thread, Ctrl-C would wait for LLVM, or be lost in one of its callbacks.
    compile_for = dispatcher._compile_for_args
    dispatcher._compile_for_args = lambda *args: run(lambda: compile_for(*args), seconds=5)
    return cast(F, dispatcher)


def inner(function: F) -> F:
    """A kernel that only kernels call. Without a Python wrapper it compiles in half the time."""
    return cast(F, numba.njit(**_INNER)(function))


def part(function: F) -> F:
    """An `inner` kernel that allocates nothing, and so need not count references to its arrays."""
    return cast(F, numba.njit(**_PART)(function))


class _Notice(event.Listener):
    """Says once why the first call waits."""

    said = False
    outlook = "later calls will not wait"

    def on_start(self, started: Any) -> None:
        self.said = self.said or announce(f"penreg: compiling a solver; {self.outlook}.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())

# A child forked while another thread compiles would inherit a lock that nobody will release.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )

#: Character arguments of BLAS and LAPACK.
LOWER, PLAIN, TRANSPOSED, RIGHT = (np.uint8(ord(letter)) for letter in "LNTR")
LEFT, NON_UNIT = LOWER, PLAIN

_ROUTINES = {
    "blas": "dgemm dgemv dsymv dsyrk dtrsm dtrsv",
    "lapack": "dormtr dpotrf dpotrs",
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
                if isinstance(value.type, ir.IntType) and value.type.width > 32:
                    value = builder.trunc(value, ir.IntType(32))
                pointer = cgutils.alloca_once_value(builder, value)
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        symbol = f"penreg_{name.literal_value}"
        builder.call(cgutils.get_or_insert_function(builder.module, shape, symbol), pointers)
        return context.get_dummy_value()

    return types.none(name, arguments), generate
