"""Facts about dtypes that samples and comparisons need: codes, spacing and conversion."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from opgen import dtypes
from opgen.dtypes import FLOAT32, FLOAT64, HIFLOAT8, Array, DType
from opgen.testing.rounding import decode, facts, magnitudes, round_to, spacing

_MANY = 4096  # elements


def dtype_of(array: Array | np.generic) -> DType:
    dtype = dtypes.from_numpy(array.dtype)
    if dtype is None:
        raise TypeError(f"opgen has no dtype {array.dtype}")
    return dtype


def holds(array: Array, dtype: DType) -> bool:
    """Whether the array is already stored as `dtype`; hifloat8 may be uint8 codes."""
    return array.dtype == dtype.numpy or dtypes.from_numpy(array.dtype) is dtype


def native(array: Array) -> Array:
    """A C-ordered copy in this machine's byte order, with every bit kept."""
    if array.dtype.isnative:
        return np.array(array, order="C")
    swapped = np.array(array.view(f"u{array.itemsize}"), order="C").byteswap()
    return np.asarray(swapped.view(array.dtype.newbyteorder("=")))


def codes(array: Array) -> Array:
    """The bits of each element. The upper half of an int4's byte means nothing."""
    bits = array.view(f"u{array.itemsize}")
    return np.asarray(bits & 0xF) if array.dtype == ml_dtypes.int4 else bits


def convert(values: Any, dtype: DType) -> Array:
    """Real numbers rounded once to `dtype` in its default mode."""
    is_float_array = isinstance(values, np.ndarray) and values.dtype.char in "fdg"
    if is_float_array and dtype in (FLOAT32, FLOAT64):
        with np.errstate(all="ignore"):
            return np.asarray(values.astype(dtype.numpy))
    if is_float_array and dtype.is_float and dtype.bits == 16 and values.size >= _MANY:
        return _through_float32(values, dtype)
    return round_to(values, dtype)


def _through_float32(values: Array, dtype: DType) -> Array:
    """The same as `round_to`, and quicker. A float32 rounded to odd is never a false tie."""
    with np.errstate(all="ignore"):
        near = values.astype(np.float32)
        wide = near.astype(values.dtype)
        bits = (near.view(np.uint32) - (np.abs(wide) > np.abs(values))) | (wide != values)
        result: Array = bits.view(np.float32).astype(dtype.numpy)
    result[np.isnan(near)] = round_to(math.nan, dtype)
    return result


def recast(array: Array, source: DType, target: DType) -> Array:
    return array if source is target else convert(decode(array, source), target)


def widen(array: Array, dtype: DType) -> Array:
    """The values of an array as a reference sees them."""
    values = decode(array, dtype)
    with np.errstate(invalid="ignore"):
        if dtype is FLOAT64:
            return values.astype(np.longdouble)
        return values.astype(np.int64) if dtype.is_integer and dtype.bits < 64 else values.copy()


def smallest_normal(dtype: DType) -> float:
    return 2.0**-15 if dtype is HIFLOAT8 else float(facts(dtype).smallest_normal)


def ulp(values: Array, dtype: DType) -> Array:
    """The spacing of `dtype` at each magnitude; past the largest value it grows no more."""
    if not dtype.is_float:
        return np.ones(np.shape(values))
    size = np.fmin(np.abs(values), dtype.largest)
    if dtype.bits <= 8:
        ladder = magnitudes(dtype)
        rung = np.searchsorted(ladder, size.astype(np.float64), "right") - 1
        return np.asarray(np.diff(ladder)[np.clip(rung, 0, len(ladder) - 2)])
    return spacing(size, dtype)


def as_argument(dtype: DType) -> Any:
    """A dtype as a caller passes it."""
    return dtype.name if dtype is HIFLOAT8 else dtype.numpy
