"""Reads any object that speaks DLPack or `__array__`, without a copy where it allows that."""

import functools
from typing import Any

import numpy as np

from opgen.dtypes import DTYPES, GROUPS, Array
from opgen.runtime import _core
from opgen.signature.call import Unusable

# DLDeviceType: the CPU, and memory that CUDA or ROCm has pinned.
_HOST_DEVICES = (1, 3, 11)
# DLDataTypeCode. Four-bit types are packed in DLPack, so they come by `__array__`.
_CODES = {
    **{name: int(name.startswith("u")) for name in GROUPS["ints"]},
    "float16": 2,
    "float32": 2,
    "float64": 2,
    "bfloat16": 4,
    "bool": 6,
    "float8_e4m3fn": 10,
    "float8_e5m2": 12,
    "float8_e8m0fnu": 14,
}
_REFUSALS = (AttributeError, BufferError, OverflowError, RuntimeError, TypeError, ValueError)


@functools.cache
def declare_dtypes() -> None:
    """Left until it is needed, since it imports ml_dtypes."""
    _core.set_dlpack_dtypes({(code, DTYPES[n].bits): DTYPES[n].numpy for n, code in _CODES.items()})


def _capsule(value: Any) -> object:
    try:
        return value.__dlpack__(max_version=(1, 1))
    except TypeError:  # a producer from before DLPack 1.0
        return value.__dlpack__()


def as_array(value: Any) -> Array | Unusable:
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        declare_dtypes()
        try:
            device = value.__dlpack_device__()[0] if hasattr(value, "__dlpack_device__") else 1
            if device not in _HOST_DEVICES:
                return Unusable(f"is on DLPack device type {int(device)}, not on the CPU")
            return _core.view_capsule(_capsule(value), False)
        except _REFUSALS as error:
            if not hasattr(value, "__array__"):
                return Unusable(f"cannot be read through DLPack ({error})")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, OverflowError) as error:
        return Unusable(f"cannot be made an array ({error})")
    # NumPy makes floats of a list's integers beside a float, or if int64 does not hold them all.
    if isinstance(value, list | tuple) and array.dtype == np.float64:
        large = np.abs(array) >= 2.0**53
        given = np.asarray(value, object)[large] if large.any() else ()
        if any(isinstance(own, int | np.integer) and float(own) != int(own) for own in given):
            return Unusable("is a list with integers that float64 cannot hold; give it a dtype")
    return array
