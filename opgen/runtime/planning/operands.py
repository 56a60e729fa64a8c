"""Describes a call's arrays to the checks."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from opgen import dtypes
from opgen.dtypes import Array
from opgen.signature.call import Call, Unusable
from opgen.signature.domain import Shape
from opgen.signature.resolve import Resolver
from opgen.signature.scope import Operand
from opgen.signature.tape import Untraceable


class Outline:
    """Stands for an array in a trace. It has no more than a family's key and a tape account for."""

    def __init__(self, array: Array, shape: Shape, strides: Shape) -> None:
        self.shape, self.strides = shape, strides
        self.dtype, self.itemsize, self.ndim = array.dtype, array.itemsize, array.ndim
        self.flags = SimpleNamespace(aligned=array.flags.aligned, writeable=array.flags.writeable)

    def __getitem__(self, _: object) -> NoReturn:
        raise Untraceable

    def __getattr__(self, name: str) -> NoReturn:
        getattr(np.ndarray, name)  # what no array has is a mistake, and fails as one
        raise Untraceable


def describe(value: Any) -> Operand | Unusable | None:
    """What the checks need to know of an array, a Python scalar, None or an Unusable."""
    if value is None or isinstance(value, Unusable | Operand):
        return value
    if type(value) in (bool, int, float):
        return Operand((), None, value)
    dtype = dtypes.from_numpy(value.dtype)
    if dtype is None:
        return Unusable(f"has dtype {value.dtype}")
    return Operand(value.shape, dtype, None, value.dtype)


def resolve(
    resolver: Resolver, arguments: Sequence[Any], arch: Any, outs: Sequence[Any] = ()
) -> Call:
    """Checks a call whose arguments are plain. An input may be an Operand, which holds no data."""
    count, outs = len(resolver.signature.inputs), outs or [None] * len(resolver.signature.outputs)
    values = [*map(describe, arguments[:count]), *arguments[count:]]
    return resolver.resolve(values, [*map(describe, outs)], arch)


def half_byte_codes(call: Call) -> list[int]:
    """The inputs that are whole bytes read as a four-bit format."""
    return [
        position
        for position, declared in enumerate(call.signature.inputs)
        if (info := call.inputs.get(declared.name))
        and info.operand.dtype
        and info.operand.dtype.bits == 4
        and info.operand.numpy in (np.uint8, np.int8)
    ]


def check_codes(call: Call, arguments: Sequence[Any]) -> None:
    """A kernel would drop the upper half of each byte, and so every other code of packed data."""
    for position in half_byte_codes(call):
        array, name = arguments[position], call.signature.inputs[position].name
        lowest, largest = (0, 15) if array.dtype == np.uint8 else (-8, 7)
        if array.max(initial=0) > largest or (lowest and array.min(initial=0) < lowest):
            call.refuse(
                f"{name} has bytes outside {lowest} to {largest}, which are not "
                f"{call.inputs[name].operand.dtype}; if two codes share a byte, unpack them first"
            )
