"""Sixteen numbers that a kernel treats as one, in vector registers.

Reading a sparse matrix costs the same for one vector as for sixteen that lie side by side, but
numba does not vectorise so short a loop by itself. These work only inside kernels, as do
+, -, * and / with lanes on the left.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from penreg.solvers.kernel import intrinsic

LANES = 16


def zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array (*shape, LANES) whose rows do not straddle cache lines."""
    size = int(np.prod(shape)) * LANES
    memory = np.zeros(size + LANES, dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:size].reshape(*shape, LANES)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, LANES))


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    rows = builder.bitcast(data, context.get_value_type(_Lanes(array.dtype)).as_pointer())
    return builder.gep(rows, [values[1]])


def _spread(context: Any, builder: Any, kinds: Any, values: Any, result: _Lanes) -> list[Any]:
    """The values as vectors, with each plain number in every lane."""
    blank = ir.Constant(context.get_value_type(result), None)
    firsts = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    vectors = []
    for kind, value in zip(kinds, values, strict=True):
        if kind != result:
            number = context.cast(builder, value, kind, result.dtype)
            one = builder.insert_element(blank, number, ir.IntType(32)(0))
            value = builder.shuffle_vector(one, blank, firsts)
        vectors.append(value)
    return vectors


@intrinsic
def get(typing: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array (..., LANES), counting through all its leading axes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values), align=4)

    return _Lanes(array.dtype)(array, types.intp), generate


@intrinsic
def put(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Set such a row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (vector,) = _spread(context, builder, [value], values[2:], _Lanes(array.dtype))
        builder.store(vector, _address(context, builder, array, values), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), generate


def _lanewise(kinds: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    result = next(kind for kind in kinds if isinstance(kind, _Lanes))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_spread(context, builder, kinds, values, result))

    return result(*kinds), generate


def _choose(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@intrinsic
def if_above(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then if a > b else otherwise``, in each lane."""
    return _lanewise((a, b, then, otherwise), _choose)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """The maximum in each lane."""
    return _lanewise((a, b), lambda builder, x, y: _choose(builder, x, y, x, y))


@intrinsic
def smaller(typing: Any, a: Any, b: Any) -> Any:
    """The minimum in each lane."""
    return _lanewise((a, b), lambda builder, x, y: _choose(builder, y, x, x, y))


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typed(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, _Lanes) else None

    def emit(builder: Any, x: Any, y: Any) -> Any:
        return getattr(builder, instruction)(x, y, flags=("contract",))

    @lower_builtin(operation, _Lanes, types.Any)
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(signature.args, emit)[1](context, builder, signature, values)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
