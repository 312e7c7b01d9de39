"""Eight neighbouring numbers of an array, as one value that the processor works on at once.

Our vectors are so short that the checks around a loop which Numba vectorises by itself would cost
more than its arithmetic. Lanes only add and multiply, so they give the digits that a loop would.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class Lanes(types.Type):
    pass


_lanes = Lanes("lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, values: Any, to: Any = _VECTOR) -> Any:
    kind, index = signature.args[0], cgutils.unpack_tuple(builder, values[1])
    array = context.make_array(kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, to.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes of a contiguous array that start at a tuple ``index``."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _lanes(array, types.UniTuple(types.intp, array.ndim)), code


@intrinsic
def load_down(_: Any, array: Any, index: Any) -> Any:
    """As `load`, but down a column of a matrix."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, lanes = _address(context, builder, signature, values, _VECTOR.element), _VECTOR(None)
        shape = context.make_array(array)(context, builder, values[0]).shape
        width = builder.extract_value(shape, 1)
        for i in range(LANES):
            number = builder.load(builder.gep(first, [builder.mul(width, width.type(i))]))
            lanes = builder.insert_element(lanes, number, ir.IntType(32)(i))
        return lanes

    return _lanes(array, types.UniTuple(types.intp, 2)), code


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.none(array, types.UniTuple(types.intp, array.ndim), lanes), code


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _VECTOR(None)
        for i in range(LANES):
            lanes = builder.insert_element(lanes, values[0], ir.IntType(32)(i))
        return lanes

    return _lanes(types.float64), code


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, taken in pairs."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [builder.extract_element(values[0], ir.IntType(32)(i)) for i in range(LANES)]
        while half := len(parts) // 2:
            parts = [builder.fadd(x, y) for x, y in zip(parts[:half], parts[half:], strict=True)]
        return parts[0]

    return types.float64(lanes), code


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        return _lanes(x, y), lambda _, builder, __, values: getattr(builder, instruction)(*values)

    @overload(operation)
    def _(x, y):  # type: ignore[no-untyped-def]
        return (lambda x, y: apply(x, y)) if x == y == _lanes else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
