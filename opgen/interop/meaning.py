"""Finds the values that mean more than the numbers that `np.asarray` would give."""

import array
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.runtime.code_arrays import CodeArray

# Through these a class changes what NumPy's own functions compute.
_HOOKS = ("__array_ufunc__", "__array_function__", "__array_wrap__")
_INERT = [getattr(kind, hook) for kind in (np.ndarray, np.memmap, CodeArray) for hook in _HOOKS]
_NUMBERS = {bool, int, float}
_FLAT = str, bytes, bytearray, memoryview, range, array.array


def _is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: Any) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_lazy(value: Any) -> bool:
    return _is_instance(value, "dask.array", "Array")


def _has_own_arithmetic(value: Any) -> bool:
    kind = type(value)
    if getattr(kind, "__array_ufunc__", True) is None:
        return not hasattr(kind, "__dlpack__")
    hooks = [getattr(kind, hook) for hook in _HOOKS if hasattr(kind, hook)]
    return not isinstance(value, np.generic) and any(hook not in _INERT for hook in hooks)


def _of_item(value: Any) -> str | None:
    if is_tensor(value):
        from opgen.interop import tensors

        if not tensors.is_constant(value):
            return "a tensor that is more than its numbers (join tensors with torch.stack)"
    elif _has_own_arithmetic(value):
        what = "masked array" if isinstance(value, np.ma.MaskedArray) else type(value).__name__
        return (
            f"a {what}, whose labels, units or mask an op would ignore (align, convert or fill "
            "it, and pass np.asarray of that)"
        )
    return None


def lost(value: Any) -> str | None:
    """What is wrong with reading this as plain numbers, to follow an argument's name."""
    if found := _of_item(value):
        return f"is {found}"
    waiting, seen = [value], set()
    while waiting:
        items = waiting.pop()
        if not isinstance(items, Sequence) or isinstance(items, _FLAT) or id(items) in seen:
            continue
        seen.add(id(items))
        if set(map(type, items)) <= _NUMBERS:
            continue
        for item in items:
            if found := _of_item(item):
                return f"holds {found}"
            if _is_codes(item):
                return "holds arrays of codes (join them with np.stack)"
        waiting += [item for item in items if isinstance(item, list | tuple)]
    return None


def _is_codes(item: Any) -> bool:
    is_bytes = isinstance(item, np.ndarray) and item.dtype == np.uint8
    return is_bytes and dtypes.from_numpy(item.dtype) is not dtypes.UINT8
