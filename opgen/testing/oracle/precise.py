"""Arithmetic for references that need more than NumPy offers."""

import functools
import math
from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from opgen.dtypes import Array

_PI = "3.14159265358979323846264338327950288419716939937510582097494459"
PI = np.longdouble(_PI)


def _exact_number(number: Any) -> int | float | Fraction:
    if isinstance(number, int | np.integer | np.bool_):
        return int(number)
    if isinstance(number, Fraction):
        return number
    return Fraction(*number.as_integer_ratio()) if np.isfinite(number) else float(number)


def _each(function: Callable[..., Any], *arrays: Any) -> Array:
    broadcast = np.broadcast_arrays(*map(np.asarray, arrays))
    result = np.empty(broadcast[0].size, object)
    result[:] = [function(*row) for row in zip(*(a.flat for a in broadcast), strict=True)]
    return result.reshape(broadcast[0].shape)


def exact(values: Any) -> Any:
    """Python ints and Fractions, in an object array for an array. inf and NaN stay floats."""
    if not isinstance(values, np.ndarray):
        return _exact_number(values)
    return values.astype(object) if values.dtype.kind in "iu" else _each(_exact_number, values)


def apply(function: Callable[..., Any], *arrays: Any) -> Array:
    """An mpmath function of each element, at 160 bits, as an object array."""
    import mpmath

    def lift(number: Any) -> Any:
        if hasattr(number, "_mpf_"):
            return number
        value = _exact_number(number)
        if isinstance(value, Fraction):
            return mpmath.mpf(value.numerator) / value.denominator
        return mpmath.mpf(value)

    with mpmath.workprec(160):
        return _each(lambda *numbers: function(*map(lift, numbers)), *arrays)


def _long(number: Any) -> Any:
    if hasattr(number, "_mpf_"):
        negative, mantissa, exponent, bits = number._mpf_
        if not mantissa:
            return float(number)
        spare = max(bits - 120, 0)
        size = np.ldexp(_long(int(mantissa) >> spare), max(-20000, min(exponent + spare, 20000)))
        return -size if negative else size
    if not isinstance(number, int | Fraction):
        return number
    numerator, denominator = abs(number.numerator), number.denominator
    shift = 120 - numerator.bit_length() + denominator.bit_length()
    leading = (numerator << max(shift, 0)) // (denominator << max(-shift, 0))
    size = np.ldexp(np.longdouble(leading >> 60), 60) + np.longdouble(leading % 2**60)
    return np.ldexp(-size if number < 0 else size, -shift)


def as_floats(values: Any) -> Array:
    """Any real numbers as float64, or as longdouble where that would lose bits."""
    array = np.asarray(values)
    if array.dtype == object:
        with np.errstate(all="ignore"):
            return np.array([_long(n) for n in array.flat], np.longdouble).reshape(array.shape)
    wide = array.dtype == np.longdouble or (array.dtype.kind in "iu" and array.itemsize == 8)
    return array.astype(np.longdouble if wide else np.float64, copy=False)


def _common(*values: Any) -> list[Array]:
    arrays = [as_floats(value) for value in values]
    dtype = np.result_type(*arrays)
    return [array.astype(dtype, copy=False) for array in arrays]


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """Dekker's product. The type's range is ample for values that were widened into it."""
    splitter = a.dtype.type(2 ** (np.finfo(a.dtype).nmant // 2 + 1) + 1)
    a_high, b_high = (splitter * v - (splitter * v - v) for v in (a, b))
    a_low, b_low, product = a - a_high, b - b_high, a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _to_odd(nearest: Array, error: Array) -> Array:
    """Of the two neighbours of an inexact result, the odd one: it is never taken for a tie."""
    half = np.ldexp(np.frexp(nearest)[0], np.finfo(nearest.dtype).nmant)
    moves = (half == np.rint(half)) & (error != 0) & np.isfinite(error)
    return np.where(moves, np.nextafter(nearest, np.copysign(np.inf, error)), nearest)


def exact_fma(a: Any, b: Any, c: Any) -> Array:
    """`a * b + c`, such that rounding it to a narrower type rounds the true value once."""
    a, b, c = _common(a, b, c)
    product, product_error = _two_product(a, b)
    total, total_error = _two_sum(c, product)
    rest = _to_odd(*_two_sum(total_error, product_error))
    return np.where(np.isfinite(rest) & (rest != 0), _to_odd(*_two_sum(total, rest)), total)


def exact_divide(a: Any, b: Any) -> Array:
    """`a / b`, such that rounding it to a narrower type rounds the true value once."""
    a, b = _common(a, b)
    quotient = np.asarray(a / b)
    product, error = _two_product(quotient, b)
    return _to_odd(quotient, (a - product - error) * np.sign(b))


def exact_sqrt(a: Any) -> Array:
    """The square root, such that rounding it to a narrower type rounds the true value once."""
    (a,) = _common(a)
    root = np.asarray(np.sqrt(a))
    square, error = _two_product(root, root)
    return _to_odd(root, a - square - error)


_STEPS = 64  # Taylor centres in each unit
_REACH = 8
_TERMS = 14


@functools.cache
def _erf_tables() -> tuple[Array, Array, Array]:
    """erf, erfc and their slope's size at each centre, from the all-positive power series."""
    rows = []
    with localcontext(prec=60):
        factor = 2 / Decimal(_PI).sqrt()
        for step in range(_STEPS * _REACH + 1):
            x = Decimal(step) / _STEPS
            slope, term, total, odd = factor * (-x * x).exp(), x, x, 1
            while term > total.scaleb(-60):
                odd += 2
                term *= 2 * x * x / odd
                total += term
            rows.append([np.longdouble(str(v)) for v in (slope * total, 1 - slope * total, slope)])
    table = np.array(rows, np.longdouble)
    return table[:, 0], table[:, 1], table[:, 2]


def _erf_parts(size: Array) -> tuple[Array, Array]:
    """erf and erfc of magnitudes up to _REACH. The derivatives are Hermite polynomials."""
    step = np.rint(np.fmin(size, _REACH) * _STEPS).astype(np.intp)
    at_centre, rest_at_centre, slope = (t.astype(size.dtype)[step] for t in _erf_tables())
    centre = step.astype(size.dtype) / _STEPS
    offset = np.minimum(size, _REACH) - centre
    before, term, total = 0 * offset, offset, offset
    linear, square = -2 * centre * offset, -2 * offset * offset
    for n in range(1, _TERMS):
        before, term = term, (linear * term + square * before) / n
        total = total + term / (n + 1)
    return at_centre + slope * total, rest_at_centre - slope * total


def erf(values: Any) -> Array:
    """The error function, to a few ULPs of float64 or longdouble, whichever it is given."""
    x = as_floats(values)
    return np.asarray(np.copysign(_erf_parts(np.asarray(np.abs(x)))[0], x))


def erfc(values: Any) -> Array:
    """`1 - erf`, as accurate in the far tail as near zero."""
    x = as_floats(values)
    size = np.abs(x).reshape(-1)
    result, is_far = _erf_parts(size)[1], size >= _REACH
    far = np.minimum(size[is_far], 128)
    fraction = far
    for n in range(24, 0, -1):
        fraction = far + n / 2 / fraction
    square, error = _two_product(far, far)
    result[is_far] = np.exp(-square) * (1 - error) / (np.sqrt(PI).astype(x.dtype) * fraction)
    return np.where(x < 0, 2 - result.reshape(x.shape), result.reshape(x.shape))


def accurate_sum(values: Any, axis: Any = None, keepdims: bool = False) -> Array:
    """The sum, in longdouble and pairwise along any axes; NumPy's is pairwise along one only."""
    array = np.asarray(values, np.longdouble)
    every = tuple(range(array.ndim))
    axes = every if axis is None else tuple(sorted({every[a] for a in np.atleast_1d(axis)}))
    kept = [a for a in every if a not in axes]
    shape = [array.shape[a] for a in kept]
    rows = array.transpose([*kept, *axes]).reshape(*shape, math.prod(array.shape[a] for a in axes))
    total = np.asarray(np.ascontiguousarray(rows).sum(axis=-1))
    return np.expand_dims(total, axes) if keepdims else total
