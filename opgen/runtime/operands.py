"""Reads a call's array arguments, and describes them to the checks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.runtime.expression import Operand
from opgen.runtime.resolve import Call, Resolver, Unusable

_SCALARS = (bool, int, float)


def as_input(value: Any) -> Any:
    """An array, a Python scalar, None, or an Unusable."""
    if value is None or type(value) is np.ndarray or type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray) and hasattr(value, "_mask"):
        return Unusable("is a masked array")
    if isinstance(value, int | float) and not isinstance(value, np.generic):
        return int(value) if isinstance(value, int) else float(value)
    try:
        return np.asarray(value)
    except (TypeError, ValueError, OverflowError) as error:
        return Unusable(f"cannot be made an array ({error})")


def as_outs(out: Any, count: int) -> list[Any]:
    """One array, None or Unusable for each output."""
    if out is None:
        return [None] * count
    items = list(out) if isinstance(out, tuple) else [out]
    if len(items) != count:
        return [Unusable(f"must be a tuple of {count}, one for each output")] * count
    return [
        as_input(item)
        if item is None or isinstance(item, np.ndarray)
        else Unusable(f"is a {type(item).__name__}")
        for item in items
    ]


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
