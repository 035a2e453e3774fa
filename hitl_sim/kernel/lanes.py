"""Eight numbers that compiled code works on at once. numba vectorises only long loops by itself."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
Lanes = Any
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes("lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


@intrinsic
def zeros(_: Any) -> Any:
    return _LANES(), lambda *_arguments: _VECTOR([-0.0] * LANES)  # adding -0.0 changes nothing, so LLVM leaves it out


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.none(array, types.int64, _LANES), generate


@intrinsic
def times(_: Any, lanes: Any, factor: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], _repeated(builder, arguments[1]), flags=["contract"])

    return _LANES(_LANES, types.float64), generate


@intrinsic
def plus_times(_: Any, total: Any, lanes: Any, factor: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[1], _repeated(builder, arguments[2]), flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _LANES(_LANES, _LANES, types.float64), generate


@intrinsic
def keep_loop_plain(_: Any) -> Any:
    """Keeps LLVM from vectorising the loop that it is in, which makes a short one slower."""

    def generate(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.none(), generate
