"""The values that one input may take: special, exhaustive and random, all within its domain."""

import functools
import math
from collections.abc import Iterable

import numpy as np

from opgen.dtypes import Array, DType
from opgen.spec.model import Bounds
from opgen.testing import formats
from opgen.testing.definition import UNBOUNDED
from opgen.testing.rounding import decode, magnitudes

Random = np.random.Generator

# The magnitudes at which gradients are judged. A slope's powers of them stay within float32.
TAME = 2.0**-16, 2.0**13


# Where halves round, integers end, and exponentials overflow, underflow or settle at their limit.
_LANDMARKS = (
    *(0.1, 0.25, 2.5, 3.5, 7, 10, 20, 88.5, 89, 104, 127.5, 255.5, 709.5, 710, 746),
    *(2.0**23 - 0.5, 2.0**24, 2.0**31, 2.0**52 - 0.5, 2.0**63),
)


def _unique(array: Array) -> Array:
    """Without repeated bit patterns, in the order given."""
    return array.take(np.sort(np.unique(formats.codes(array), return_index=True)[1]))


def _neighbours(array: Array, dtype: DType) -> Array:
    """Each value, and those one code to either side."""
    bits = formats.codes(array)
    around = np.stack([bits - 1, bits, bits + 1], axis=-1).reshape(-1)
    return np.asarray(around & (1 if dtype.kind == "bool" else 2**dtype.bits - 1)).view(dtype.numpy)


def _nans(dtype: DType) -> Array:
    """NaNs with the least and the greatest payload, which careless rounding turns into others."""
    if dtype.bits < 16 or not dtype.is_float:
        return np.empty(0, dtype.numpy)
    infinity = int(formats.codes(np.array(np.inf, dtype.numpy)))
    bits: Array = np.array([infinity + 1, 2**dtype.bits - 1], f"u{dtype.itemsize}")
    return bits.view(dtype.numpy)


@functools.cache
def _tie_points(target: DType) -> Array:
    """Magnitudes at which rounding to `target` changes its answer."""
    if not target.is_float:
        ends = [target.largest, -target.lowest, 2 * target.largest + 1, 2**23 - 2, 2**52 - 2]
        whole = np.array([0, 1, 2, 3, 4, *ends], np.longdouble)
        return np.concatenate([np.abs(whole + step) for step in (-0.5, 0, 0.5, 1)])
    if target.bits <= 8:
        below = magnitudes(target).astype(np.longdouble)
    else:
        tiny, normal = formats.ulp(np.zeros(1), target)[0], formats.smallest_normal(target)
        starts = [0, tiny, 2 * tiny, normal, target.largest, *2.0 ** np.arange(-14, 64, 5), 1]
        near = _neighbours(formats.convert(np.array(starts), target), target)
        exact = decode(near, target)
        below = np.abs(exact[np.isfinite(exact)]).astype(np.longdouble)
    gap = formats.ulp(below, target)
    return np.concatenate([below, below + gap / 2])


class Values:
    """Makes flat arrays of one dtype. inf and NaN lie in every domain."""

    def __init__(self, dtype: DType, bounds: Bounds) -> None:
        self.dtype = dtype
        self.low, self.high = max(bounds[0], dtype.lowest), min(bounds[1], dtype.largest)
        if not dtype.is_float and self.low <= self.high:
            self.low, self.high = math.ceil(self.low), math.floor(self.high)

    def _stored(self, numbers: Iterable[int | float] | Array) -> Array:
        array = numbers if isinstance(numbers, np.ndarray) else np.array(list(numbers), object)
        if array.dtype == np.float64 and self.dtype.is_float and self.dtype.bits == 16:
            with np.errstate(all="ignore"):  # a sample need not be correctly rounded
                return array.astype(self.dtype.numpy)
        return formats.convert(array, self.dtype)

    def _allowed(self, array: Array) -> Array:
        values = decode(array, self.dtype)
        if self.low > self.high:
            return np.zeros(array.shape, bool)
        return np.asarray(((values >= self.low) & (values <= self.high)) | ~np.isfinite(values))

    def _kept(self, *arrays: Array) -> Array:
        joined = np.concatenate(arrays)
        return _unique(joined[self._allowed(joined)])

    def finite(self, array: Array) -> Array:
        return array[np.isfinite(decode(array, self.dtype))]

    def _mended(self, array: Array, random: Random) -> Array:
        """With a value of the domain in place of each that is outside it, or not finite."""
        outside = ~(self._allowed(array) & np.isfinite(decode(array, self.dtype)))
        if outside.any():
            spare = self.finite(self.specials) if outside.all() else array[~outside]
            array[outside] = random.choice(spare, np.count_nonzero(outside))
        return array

    def confined(self, random: Random, array: Array) -> Array:
        """With a value of the domain in place of each that is outside it."""
        return np.where(self._allowed(array), array, self.uniform(random, array.size))

    @property
    def exist(self) -> bool:
        return self.low <= self.high and self.finite(self.core).size > 0

    @functools.cached_property
    def core(self) -> Array:
        """The few values that break most code: enough to cross three inputs."""
        dtype = self.dtype
        ends = self._stored([self.low, self.high])
        if not dtype.is_float:
            return self._kept(self._stored([1, 0, -1, 2, -2, 3, -7]), _neighbours(ends, dtype))
        tiny = float(formats.ulp(np.zeros(1), dtype)[0])
        sizes = np.array([1, 0, np.inf, tiny, 0.5, 1.5, 3])
        signed = self._stored(np.concatenate([sizes, -sizes, [np.nan]]))
        inside = _neighbours(ends, dtype) if not self._allowed(ends).all() else ends
        return self._kept(signed, inside)

    @functools.cached_property
    def specials(self) -> Array:
        dtype = self.dtype
        if not dtype.is_float:
            powers = [2**n for n in (4, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63) if n < dtype.bits]
            near = [power + step for power in powers for step in (-1, 0, 1)]
            negative = [-number for number in near[1::3]]
            return self._kept(self.core, self._stored([5, 10, -3, *near, *negative]))
        step = float(formats.ulp(np.ones(1), dtype)[0])
        normal = formats.smallest_normal(dtype)
        roots = [math.sqrt(dtype.largest) * 1.5, math.sqrt(normal) * 0.75]
        sizes = np.array([2, step / 2, 3 * normal * step, dtype.largest / 2, *roots, *_LANDMARKS])
        edges = _neighbours(self._stored(np.array([1, normal, dtype.largest])), dtype)
        signed = np.concatenate([sizes, decode(edges, dtype)])
        return self._kept(self.core, self._stored(np.concatenate([signed, -signed])), _nans(dtype))

    @functools.cached_property
    def every(self) -> Array:
        """All codes of a dtype of at most 16 bits."""
        count = 2 if self.dtype.kind == "bool" else 2**self.dtype.bits
        codes = np.arange(count, dtype=f"u{self.dtype.itemsize}").view(self.dtype.numpy)
        return codes[self._allowed(codes)]

    @functools.cache  # noqa: B019 (few instances are asked for ties)
    def ties(self, target: DType) -> Array:
        """Values on and beside each point at which rounding to `target` changes its answer."""
        points = _tie_points(target)
        return self._kept(_neighbours(self._stored(np.concatenate([points, -points])), self.dtype))

    def uniform(self, random: Random, size: int) -> Array:
        if self.dtype.is_float:
            share = random.random(size)
            numbers = self.low * (1 - share) + self.high * share
            return self._mended(self._stored(numbers), random)
        return self._integers(random, size, int(self.low), int(self.high))

    def _integers(self, random: Random, size: int, low: int, high: int) -> Array:
        widest = np.int64 if low < 0 else np.uint64
        return self._stored(random.integers(low, high, size, widest, endpoint=True))

    def moderate(self, random: Random, size: int, scale: float | Array = 2.0) -> Array:
        """Everyday values: normally distributed floats, and integers up to 100."""
        low, high = max(self.low, -100), min(self.high, 100)
        if not self.dtype.is_float and low <= high:
            return self._integers(random, size, int(low), int(high))
        if not self.dtype.is_float or self.low > 1 or self.high < -1:
            return self.uniform(random, size)
        return self.near(random, random.standard_normal(size) * scale)

    def near(self, random: Random, numbers: Array) -> Array:
        """The given numbers as far as the dtype and the domain allow."""
        return self._mended(self._stored(numbers), random)

    def tame(self, random: Random, size: int) -> Array:
        """Magnitudes around one, which neither hide nor magnify another input's errors."""
        return self.near(random, random.uniform(0.5, 1.5, size) * random.choice([-1, 1], size))

    def tamed(self, random: Random, array: Array) -> Array:
        """With an everyday value in place of each that is not 0 or within TAME."""
        if not self.dtype.is_float:
            return array
        with np.errstate(invalid="ignore"):
            size = np.abs(decode(array, self.dtype))
            is_wild = ~((size == 0) | ((size >= TAME[0]) & (size <= TAME[1])))
        array = array.copy()
        array[is_wild] = self.moderate(random, int(is_wild.sum()))
        return array

    def wide(self, random: Random, size: int) -> Array:
        """Finite values of every magnitude; every other one is uniform if there is a domain."""
        dtype = self.dtype
        if dtype.bits <= 16:
            return random.choice(self._every_finite, size)
        bits = random.integers(0, 2**dtype.bits, size, f"u{dtype.itemsize}").view(dtype.numpy)
        if dtype.is_integer:
            shifts = random.integers(0, dtype.bits, size) * (np.arange(size) % 2)
            bits >>= shifts.astype(bits.dtype)
        if (self.low, self.high) != (dtype.lowest, dtype.largest):
            bits[::2] = self.uniform(random, size)[::2]
        return self._mended(bits, random)

    @functools.cached_property
    def _every_finite(self) -> Array:
        return self.finite(self.every)


@functools.lru_cache(maxsize=1024)
def values_of(dtype: DType, bounds: Bounds = UNBOUNDED) -> Values:
    return Values(dtype, bounds)
