"""Reads a call's array arguments, and describes them to the checks."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from opgen import dtypes
from opgen.errors import OpValueError
from opgen.runtime.interop import dlpack, is_lazy, is_tensor, meaning
from opgen.signature.expression import Operand
from opgen.signature.resolve import Call, Resolver, Unusable
from opgen.signature.shapes import Shape
from opgen.signature.tape import Untraceable

_SCALARS = (bool, int, float)


class Outline:
    """Stands for an array in a trace. It has no more than a family's key and a tape account for."""

    def __init__(self, array: np.ndarray[Any, Any], shape: Shape, strides: Shape) -> None:
        self.shape, self.strides = shape, strides
        self.dtype, self.itemsize, self.ndim = array.dtype, array.itemsize, array.ndim
        self.flags = SimpleNamespace(aligned=array.flags.aligned, writeable=array.flags.writeable)

    def __getitem__(self, _: object) -> NoReturn:
        raise Untraceable


def as_input(value: Any) -> Any:
    """An array, a Python scalar, None, or an Unusable."""
    if value is None or type(value) is np.ndarray or type(value) in (*_SCALARS, Unusable, Outline):
        return value
    if is_tensor(value):
        from opgen.runtime.interop import tensors

        return tensors.as_array(value)
    if is_lazy(value):
        return Unusable("is a Dask array, which only a direct call takes")
    if lost := meaning.lost(value):
        return Unusable(lost)
    if isinstance(value, int | float) and not isinstance(value, np.generic):
        return int(value) if isinstance(value, int) else float(value)
    return dlpack.as_array(value)


def _as_out(item: Any) -> Any:
    if is_tensor(item):
        from opgen.runtime.interop import tensors

        return tensors.memory_of(item)
    if item is None or isinstance(item, np.ndarray | Unusable | Outline):
        return as_input(item)
    return Unusable(f"is a {type(item).__name__}")


def as_outs(out: Any, count: int) -> list[Any]:
    """One array, None or Unusable for each output."""
    if out is None:
        return [None] * count
    items = list(out) if isinstance(out, tuple) and not isinstance(out, Unusable) else [out]
    if len(items) != count:
        return [Unusable(f"must have an item for each of {count} outputs")] * count
    return [_as_out(item) for item in items]


def describe(value: Any) -> Operand | Unusable | None:
    """What the checks need to know of a value that `as_input` or `as_outs` gave."""
    if value is None or isinstance(value, Unusable | Operand):
        return value
    if type(value) in _SCALARS:
        return Operand((), None, value)
    dtype = dtypes.from_numpy(value.dtype)
    if dtype is None:
        return Unusable(f"has dtype {value.dtype}")
    return Operand(value.shape, dtype, None, value.dtype)


def resolve_call(resolver: Resolver, arguments: Sequence[Any], out: Any, arch: Any) -> Call:
    """Checks a call given as a caller gives it. Inputs may also be Operands, which hold no data."""
    signature = resolver.signature
    count = len(signature.inputs)
    inputs = [describe(v if isinstance(v, Operand) else as_input(v)) for v in arguments[:count]]
    outs = [describe(item) for item in as_outs(out, len(signature.outputs))]
    return resolver.resolve([*inputs, *arguments[count:]], outs, arch)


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
            raise OpValueError(
                f"{call.signature.name}: {name} has bytes outside {lowest} to {largest}, which are "
                f"not {call.inputs[name].operand.dtype}; if two codes share a byte, unpack them "
                f"first (arch {call.arch})"
            )
