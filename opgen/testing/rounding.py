"""Reference conversions, worked out from each format's list of values.

Nothing here is shared with the C headers that it checks. docs/conversions.md has the rules.
"""

import functools
import math
from fractions import Fraction
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from opgen.dtypes import FLOAT32, FLOAT64, HIFLOAT8, ROUNDING_MODES, Array, DType, from_numpy

# Exponent bits, fraction bits, and the first code that is not finite.
_BINARY_FORMATS = {
    "float16": (5, 10, 0x7C00),
    "bfloat16": (8, 7, 0x7F80),
    "float8_e4m3fn": (4, 3, 0x7F),
    "float8_e5m2": (5, 2, 0x7C),
    "float4_e2m1fn": (2, 1, 8),
}
_NAN_CODES = {
    "float16": 0x7E00,
    "bfloat16": 0x7FC0,
    "float8_e4m3fn": 0x7F,
    "float8_e5m2": 0x7E,
    "hifloat8": 0x80,
    "float8_e8m0fnu": 0xFF,
    "float4_e2m1fn": 0,
}
_WITH_INFINITY = ("float16", "bfloat16", "float8_e5m2", "hifloat8")
# Prefix, least |E|, bits of |E|, fraction bits.
_HIFLOAT8_LAYOUTS = (("11", 8, 3, 1), ("10", 4, 2, 2), ("01", 2, 1, 3), ("001", 1, 0, 3))

# Where a number lies between two neighbours.
_EXACT, _BELOW_HALF, _HALF, _ABOVE_HALF = range(4)


class _Split(NamedTuple):
    """Real numbers: the float64 at or below each magnitude, and the place on from there."""

    negative: Array
    size: Array
    place: Array


def decode(array: Any, dtype: DType) -> Array:
    """The exact values of an array of `dtype`: float64 for floats, int8 for int4.

    An array of unsigned integers is taken as the codes of a narrow `dtype`.
    """
    array = np.asarray(array)
    if not dtype.is_narrow:
        with np.errstate(invalid="ignore"):
            return np.asarray(array, np.float64 if dtype.is_float else None)
    if array.itemsize != dtype.itemsize:
        raise TypeError(f"an array of {array.dtype} does not hold {dtype.name}")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    codes = array.view(f"u{dtype.itemsize}")
    return np.asarray(_values(dtype)[codes & (2**dtype.bits - 1)])


def round_to(values: Any, dtype: DType, mode: str | None = None, saturate: bool = False) -> Array:
    """`values`, rounded once to `dtype`, as an array of `dtype.numpy`.

    They may have any real dtype, or be Python ints and floats, Fractions or mpmath numbers.
    """
    mode = dtype.default_rounding if mode is None else mode
    if mode not in ROUNDING_MODES:
        raise ValueError(f"unknown rounding mode {mode!r}; use one of {', '.join(ROUNDING_MODES)}")
    if mode == "hybrid" and dtype != HIFLOAT8:
        mode = "round"
    array = np.asarray(values, None if isinstance(values, np.ndarray | np.generic) else object)
    with np.errstate(all="ignore"):
        flat = _widen(array.reshape(-1))
        if dtype.kind == "bool":
            result = flat != 0
        elif dtype.is_integer:
            result = _to_integer(flat, dtype, mode, saturate)
        elif dtype.is_narrow:
            result = _to_narrow_float(flat, dtype, mode, saturate)
        else:
            result = _to_wide_float(_split(flat), dtype, mode, saturate)
    return np.asarray(result).reshape(array.shape)


def _hifloat8_magnitude(code: int) -> float:
    bits = f"{code:07b}"
    for prefix, least, exponent_bits, fraction_bits in _HIFLOAT8_LAYOUTS:
        if bits.startswith(prefix):
            distance = least + (code >> fraction_bits) % 2**exponent_bits
            exponent = -distance if bits[len(prefix)] == "1" else distance
            return math.ldexp(1 + code % 2**fraction_bits / 2**fraction_bits, exponent)
    if bits.startswith("0001"):
        return 1 + code % 8 / 8
    return math.ldexp(1, code - 23) if code else 0.0


@functools.cache
def _ladder(dtype: DType) -> tuple[Array, Array]:
    """A format's magnitudes, ascending, and their codes. The last is the first that overflows."""
    if dtype == HIFLOAT8:
        sizes = np.array([_hifloat8_magnitude(code) for code in range(128)])
        return np.sort(sizes), np.argsort(sizes)
    if dtype.name == "float8_e8m0fnu":
        return np.ldexp(1.0, np.arange(256) - 127), np.arange(256)
    exponent_bits, fraction_bits, overflow = _BINARY_FORMATS[dtype.name]
    codes = np.arange(overflow + 1)
    exponent, fraction = np.divmod(codes, 2**fraction_bits)
    bias = 2 ** (exponent_bits - 1) - 1
    significand = (exponent > 0) + fraction / 2**fraction_bits
    return np.ldexp(significand, np.maximum(exponent, 1) - bias), codes


def magnitudes(dtype: DType) -> Array:
    """The finite magnitudes of a narrow float, ascending."""
    return _ladder(dtype)[0][:-1]


@functools.cache
def _values(dtype: DType) -> Array:
    """The value of every code."""
    if dtype.is_integer:
        return np.array([*range(8), *range(-8, 0)], np.int8)
    sizes, codes = _ladder(dtype)
    values = np.full(2**dtype.bits, np.nan)
    values[codes[:-1]] = sizes[:-1]
    if dtype.name in _WITH_INFINITY:
        values[codes[-1]] = np.inf
    if dtype.lowest < 0:
        half = len(values) // 2
        values[half:] = -values[:half]
    if dtype == HIFLOAT8:
        values[0x80] = np.nan
    return values


def _widen(flat: Array) -> Array:
    """The same numbers as int64, uint64, float64, longdouble or objects."""
    known = from_numpy(flat.dtype)
    if known is not None:
        widest = np.float64 if known.is_float else np.uint64 if known.kind == "uint" else np.int64
        return decode(flat, known).astype(widest)
    if flat.dtype == object:
        return np.array([_exact(number) for number in flat], object)
    if flat.dtype.kind == "f":
        return flat
    raise TypeError(f"cannot round values of dtype {flat.dtype}")


def _exact(number: Any) -> int | float | Fraction:
    if isinstance(number, int | float | Fraction):
        return number
    if hasattr(number, "_mpf_"):
        negative, mantissa, exponent, bits = number._mpf_
        if not mantissa:
            return float(number)
        # Far outside float64's range one power of two is as good as another, and much cheaper.
        exponent = max(-2000 - bits, min(exponent, 2000))
        signed = -int(mantissa) if negative else int(mantissa)
        return Fraction(signed << max(exponent, 0), 1 << max(-exponent, 0))
    if isinstance(number, np.longdouble):
        ordinary = np.isfinite(number) and number != 0
        return Fraction(*number.as_integer_ratio()) if ordinary else float(number)
    if isinstance(number, np.generic | np.ndarray):
        return _exact(_widen(np.asarray(number).reshape(1)).item())
    raise TypeError(f"cannot round {number!r}, which is not a real number")


def _place(excess: Any, gap: Any) -> Any:
    """The place of a number that lies `excess` into a `gap`."""
    return 1 * (excess > 0) + 1 * (2 * excess >= gap) + 1 * (2 * excess > gap)


def _goes_outward(place: Any, negative: Any, odd: Any, mode: str) -> Any:
    """Whether to take the neighbour of larger magnitude; `odd` describes the smaller one."""
    if mode == "rint":
        return (place == _ABOVE_HALF) | ((place == _HALF) & odd)
    if mode == "round":
        return place >= _HALF
    return (place != _EXACT) & (mode != "trunc") & (negative == (mode == "floor"))


def _to_integer(flat: Array, dtype: DType, mode: str, saturate: bool) -> Array:
    lowest, largest = int(dtype.lowest), int(dtype.largest)
    if flat.dtype == object:
        numbers = [_one_to_integer(number, lowest, largest, mode, saturate) for number in flat]
        whole = np.array(numbers, dtype.compute.numpy)
    elif flat.dtype.kind == "f":
        size = np.floor(np.abs(flat))
        size += _goes_outward(_place(np.abs(flat) - size, 1), flat < 0, size % 2 == 1, mode)
        rounded = np.copysign(size, flat)
        over = rounded >= float(largest + 1)
        inside = np.where(over | np.isnan(flat), 0, np.maximum(rounded, float(lowest)))
        whole = inside.astype(dtype.compute.numpy)
        whole[over] = largest
    elif saturate:
        limits = np.iinfo(flat.dtype)
        whole = np.clip(flat, max(lowest, limits.min), min(largest, limits.max))
    else:
        whole = flat
    if dtype.is_narrow:
        return np.asarray(whole % 2**dtype.bits, np.uint8).view(dtype.numpy)
    return np.asarray(whole.astype(dtype.numpy))


def _one_to_integer(
    number: int | float | Fraction, lowest: int, largest: int, mode: str, saturate: bool
) -> int:
    if isinstance(number, int) and not saturate:
        return (number - lowest) % (largest - lowest + 1) + lowest
    if number != number:
        return 0
    numerator, denominator = max(lowest, min(number, largest)).as_integer_ratio()
    size, excess = divmod(abs(numerator), denominator)
    size += int(_goes_outward(_place(excess, denominator), numerator < 0, size % 2 == 1, mode))
    return -size if numerator < 0 else size


def _split(flat: Array) -> _Split:
    if flat.dtype == object:
        parts = np.array([_split_one(number) for number in flat], np.float64).reshape(-1, 3)
        return _Split(parts[:, 0] != 0, parts[:, 1], parts[:, 2].astype(int))
    if flat.dtype == np.float64:
        return _Split(np.signbit(flat), np.abs(flat), np.full(flat.shape, _EXACT))
    if flat.dtype.kind == "f":
        exact = np.abs(flat)
        size = exact.astype(np.float64)
        size = np.where(size > exact, np.nextafter(size, 0), size)
        return _Split(np.signbit(flat), size, _place(exact - size, spacing(size, FLOAT64)))
    exact = np.abs(flat).astype(np.uint64)
    length = np.searchsorted(np.uint64(1) << np.arange(64, dtype=np.uint64), exact, "right")
    gap = np.uint64(1) << np.maximum(length - 53, 0).astype(np.uint64)
    return _Split(flat < 0, (exact - exact % gap).astype(np.float64), _place(exact % gap, gap))


def _split_one(number: int | float | Fraction) -> tuple[bool, float, int]:
    if isinstance(number, float):
        return math.copysign(1, number) < 0, abs(number), _EXACT
    numerator, denominator = abs(number.numerator), number.denominator
    if not numerator:
        return False, 0.0, _EXACT
    exponent = numerator.bit_length() - denominator.bit_length()
    exponent -= (numerator << max(-exponent, 0)) < (denominator << max(exponent, 0))
    if exponent > 1023:
        return number < 0, FLOAT64.largest, _ABOVE_HALF
    last_place = max(exponent - 52, -1074)
    gap = denominator << max(last_place, 0)
    steps, excess = divmod(numerator << max(-last_place, 0), gap)
    return number < 0, math.ldexp(steps, last_place), _place(excess, gap)


def facts(dtype: DType) -> Any:
    return ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call,unused-ignore]


def spacing(size: Array, dtype: DType) -> Array:
    """That of a float of 16 bits or more, upwards from each magnitude."""
    _, exponent = np.frexp(np.maximum(size, float(facts(dtype).smallest_normal)))
    return np.asarray(np.ldexp(1.0, exponent - 1 - facts(dtype).nmant))


def _place_between(numbers: _Split, below: Array, gap: Array) -> Array:
    """The places among neighbours that are much further apart than float64's."""
    place = _place(numbers.size - below, gap)
    return np.asarray(place + ((numbers.place != _EXACT) & ((place == _EXACT) | (place == _HALF))))


def _to_wide_float(numbers: _Split, dtype: DType, mode: str, saturate: bool) -> Array:
    finite = np.minimum(numbers.size, dtype.largest)
    gap = spacing(finite, dtype)
    steps = np.floor(finite / gap)
    place = numbers.place if dtype == FLOAT64 else _place_between(numbers, steps * gap, gap)
    size = (steps + _goes_outward(place, numbers.negative, steps % 2 == 1, mode)) * gap
    size[np.isinf(numbers.size) | (size > dtype.largest)] = dtype.largest if saturate else np.inf
    return np.asarray(np.where(numbers.negative, -size, size), dtype.numpy)


def _to_narrow_float(flat: Array, dtype: DType, mode: str, saturate: bool) -> Array:
    if mode == "hybrid":
        flat = _to_wide_float(_split(flat), FLOAT32, "rint", False).astype(np.float64)
    numbers = _split(flat)
    sizes, codes = _ladder(dtype)
    overflow = len(sizes) - 1
    rung = np.clip(np.searchsorted(sizes, numbers.size, "right") - 1, 0, overflow - 1)
    below, gap = sizes[rung], sizes[rung + 1] - sizes[rung]
    if mode == "hybrid":
        rung += _hybrid_goes_outward(numbers.size, below, gap)
    else:
        # With no fraction bits, every significand is 1, which is odd.
        odd = (codes[rung] % 2 == 1) | (dtype.name == "float8_e8m0fnu")
        place = np.where(numbers.size < below, _EXACT, _place_between(numbers, below, gap))
        rung += _goes_outward(place, numbers.negative, odd, mode)
    rung[np.isinf(numbers.size)] = overflow
    if saturate or dtype.name == "float4_e2m1fn":
        rung = np.minimum(rung, overflow - 1)
    result = _with_sign_and_nan(codes[rung], numbers, dtype, saturate)
    return result.astype(f"u{dtype.itemsize}").view(dtype.numpy)


def _hybrid_goes_outward(size: Array, below: Array, gap: Array) -> Array:
    significand, exponent = np.frexp(size)
    threshold = np.where(np.abs(exponent - 1) < 4, 2**13, significand * 2**24 % 2**14)
    passes = np.floor(2**14 * (size - below) / gap) >= threshold
    return np.asarray((passes & (size >= 2.0**-23)) | (size >= 40960))


def _with_sign_and_nan(codes: Array, numbers: _Split, dtype: DType, saturate: bool) -> Array:
    if dtype.lowest > 0:
        zero = (numbers.size == 0) & (numbers.place == _EXACT)
        codes[numbers.negative | zero] = 0 if saturate else _NAN_CODES[dtype.name]
    else:
        signed = numbers.negative & ((codes != 0) | (dtype != HIFLOAT8))
        codes[signed] += 2 ** (dtype.bits - 1)
    codes[np.isnan(numbers.size)] = _NAN_CODES[dtype.name]
    return codes
