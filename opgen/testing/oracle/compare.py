"""Judges results. NumPy's and torch's helpers will not do: they take +0 for -0."""

from typing import NamedTuple

import numpy as np

from opgen.dtypes import Array, DType
from opgen.testing import formats
from opgen.testing.oracle import precise
from opgen.testing.oracle.reference import Allowance, Expected
from opgen.testing.rounding import decode


class Looseness(NamedTuple):
    """What a device is allowed beyond the spec. An element passes if any one allowance holds."""

    ulp: float = 0
    rtol: float = 0
    atol: float = 0
    mismatches: float = 0  # the share of an output's elements that may be wrong

    def __str__(self) -> str:
        words = [f"{name} {value:g}" for name, value in self._asdict().items() if value]
        return f"the spec's, or {', '.join(words)}" if words else "the spec's"


STRICT = Looseness()


def differing(first: Array, second: Array, dtype: DType) -> Array:
    """The flat positions at which the bits differ, NaN payloads aside."""
    one, other = first.reshape(-1), second.reshape(-1)
    places = np.flatnonzero(formats.codes(one) != formats.codes(other))
    if places.size and dtype.is_float:
        both_nan = np.isnan(decode(one[places], dtype)) & np.isnan(decode(other[places], dtype))
        return places[~both_nan]
    return places


class Measured(NamedTuple):
    """Some elements of a result beside the reference, as real numbers."""

    got: Array
    true: Array  # unrounded
    rounded: Array
    unit: Array  # one ULP, at the scale if there is one

    @property
    def ulps(self) -> Array:
        """The error; inf where only one side is finite."""
        with np.errstate(all="ignore"):
            error = np.abs(self.got - self.true) / self.unit
        same = (self.got == self.rounded) | (np.isnan(self.got) & np.isnan(self.rounded))
        return np.where(np.isfinite(error), error, np.where(same, 0, np.inf)).astype(np.float64)


def _at(array: Array, places: Array) -> Array:
    return np.asarray(array.reshape(-1)[places])


def measure(expected: Expected, got: Array, places: Array) -> Measured:
    rounded = precise.as_floats(decode(_at(expected.array, places), expected.stored))
    true = precise.as_floats(_at(expected.unrounded, places))
    if not expected.stored.is_float:
        true = rounded
    size, scale = np.abs(true), expected.allowance and expected.allowance.scale
    if scale is not None:
        size = np.fmax(size, _at(scale, places))
    values = precise.as_floats(decode(_at(got, places), expected.stored))
    return Measured(values, true, rounded, formats.ulp(size, expected.result))


def _stored_as(values: Array, expected: Expected) -> Array:
    """What these real numbers become in the output."""
    array = formats.convert(values, expected.result)
    return decode(formats.recast(array, expected.result, expected.stored), expected.stored)


def _within(expected: Expected, measured: Measured, allowed: Array) -> Array:
    got, true = measured.got, measured.true
    passes = np.isfinite(got) & np.isfinite(true) & (np.abs(got - true) <= allowed)
    rounds_again = expected.stored is not expected.result
    doubtful = np.flatnonzero(
        ~passes & np.isfinite(true + allowed) & (rounds_again | ~np.isfinite(got))
    )
    if doubtful.size and expected.stored.is_float:
        # An allowed error may carry a value over the edge of the range, or of `out`'s rounding.
        seen, centre, reach = got[doubtful], true[doubtful], allowed[doubtful]
        low, high = (_stored_as(centre + sign * reach, expected) for sign in (-1, 1))
        overflows_to_nan = np.isnan(seen) & (np.isnan(low) | np.isnan(high))
        between = (low <= seen) & (seen <= high) & ((seen == low) | (seen == high) | rounds_again)
        passes[doubtful] = between | overflows_to_nan
    return np.asarray(passes)


def _touched(expected: Expected, got: Array) -> Array:
    """A NaN may have become quiet, since an op may as well write an element onto itself."""
    old, dtype = formats.codes(expected.array), expected.stored
    changes = old ^ formats.codes(got)
    is_nan = np.isnan(decode(expected.array, dtype))
    if dtype.bits < 16:
        changes = np.where(is_nan & np.isnan(decode(got, dtype)), 0, changes)
    else:
        nan, inf = formats.codes(np.array([np.nan, np.inf], dtype.numpy))
        changes = np.where(is_nan, changes & ~(nan ^ inf), changes)
    return np.flatnonzero((changes != 0) & expected.unwritten)


def wrong_places(expected: Expected, got: Array, loose: Looseness = STRICT) -> Array:
    """The flat positions of the wrong elements of a result of the right dtype and shape."""
    places = _beyond_tolerance(expected, got, loose)
    if expected.allowance and expected.allowance.free is not None:
        places = places[~_at(expected.allowance.free, places)]
    return places if expected.unwritten is None else np.union1d(places, _touched(expected, got))


def _beyond_tolerance(expected: Expected, got: Array, loose: Looseness) -> Array:
    places = differing(expected.array, got, expected.stored)
    is_loose = any(loose[:3]) and expected.result.kind != "bool"
    if not places.size or not (expected.allowance or is_loose):
        return places
    allowance = expected.allowance or Allowance()
    with np.errstate(all="ignore"):
        measured = measure(expected, got, places)
        plus = 0 if allowance.plus is None else np.fmax(_at(allowance.plus, places), 0)
        allowed = max(allowance.ulp, loose.ulp) * measured.unit + plus
        allowed = np.fmax(allowed, loose.atol + loose.rtol * np.abs(measured.true))
        passes = _within(expected, measured, allowed)
    if allowance.scale is None and not loose.atol:
        passes &= ~((measured.true == 0) & (measured.got == 0) & (plus == 0))
    return places[~passes]
