"""Everyday values: rows at scales from 1e-4 to 1e3, of the kinds that models make."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from opgen.dtypes import Array
from opgen.testing import formats
from opgen.testing.cases.values import Random, Values

SMALLEST, LARGEST = 1e-12, 1e4  # magnitudes outside these are not everyday ones, apart from 0

_BANDS = ((0.5, 4), (1e-4, 3e-3), (100, 1e3), (3e-3, 0.5), (4, 100))  # of a row's scale
_PEAK = 5e3  # two such values can be added in float16, or multiplied by a weight
_BLOCK = 2**20  # elements that are made at a time

# Changes a row of standard normal values in place.
_Shaper = Callable[[Random, Array], None]


def _plain(random: Random, row: Array) -> None:
    pass


def _offset(centre: float) -> _Shaper:
    def shape(random: Random, row: Array) -> None:
        row += centre

    return shape


def _outlier(place: int | None, sign: int = 1) -> _Shaper:
    """One element that outweighs all the others, so that a kernel that loses it is far off."""

    def shape(random: Random, row: Array) -> None:
        at = int(random.integers(row.size)) if place is None else place
        row[at] = sign * (10 + math.sqrt(row.size)) * random.uniform(1, 2)

    return shape


def _outliers(random: Random, row: Array) -> None:
    row[random.integers(row.size, size=1 + row.size // 200)] *= 50


def _halves(random: Random, row: Array) -> None:
    row[: row.size // 2] /= 30


def _blocks(random: Random, row: Array) -> None:
    length = int(random.choice([16, 32, 128]))
    row *= (10 ** random.uniform(-2, 0, row.size // length + 1)).repeat(length)[: row.size]


def _rising(random: Random, row: Array) -> None:
    row += np.arange(row.size) * (16 / max(row.size - 1, 1)) - 8


def _even(random: Random, row: Array) -> None:
    row[:] = row[0] * random.integers(2)


_SHAPERS: tuple[_Shaper, ...] = (
    *(_plain, _outlier(-1), _offset(-12), _halves, _offset(3), _outlier(0), _rising),
    *(_offset(100), _outlier(None), _blocks, _outliers, _offset(-60), _outlier(-1, -1), _even),
)
KINDS = len(_SHAPERS) * len(_BANDS)  # of row; the counts share no factor, so every pair comes up


def _scale(random: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def varied(random: Random, first: int = 0) -> Iterator[tuple[_Shaper, float]]:
    """Each row's kind and scale."""
    for turn in itertools.count(first):
        yield _SHAPERS[turn % len(_SHAPERS)], _scale(random, *_BANDS[turn % len(_BANDS)])


def steady(random: Random) -> Iterator[tuple[_Shaper, float]]:
    """Plain rows, no two of which round alike."""
    while True:
        yield _plain, _scale(random, 0.3, 3)


def stored(values: Values, random: Random, numbers: Array, flushes: bool) -> Array:
    """The numbers as the input's dtype, within its domain."""
    numbers = np.abs(numbers) if values.low >= 0 else numbers
    outside = (numbers < values.low) | (numbers > values.high)
    low = max(values.low, min(-_PEAK, values.high - _PEAK))
    high = min(values.high, max(_PEAK, values.low + _PEAK))
    numbers[outside] = random.uniform(low, high, np.count_nonzero(outside))
    if flushes and values.dtype.bits >= 16:
        # A subnormal input would excuse errors that have another cause.
        least = formats.smallest_normal(values.dtype)
        numbers += np.sign(numbers) * least * (np.abs(numbers) < least)
    return values.near(random, numbers)


def make_rows(
    values: Values,
    random: Random,
    shape: tuple[int, int],
    kinds: Iterator[tuple[_Shaper, float]],
    flushes: bool,
) -> Array:
    count, length = shape
    step, blocks = max(_BLOCK // length, 1), []
    for start in range(0, count, step):
        block = random.standard_normal((min(step, count - start), length))
        # Very short rows are shaped several at a time, since each costs a few calls.
        for rows in np.array_split(block, min(len(block), 4096)):
            shaper, scale = next(kinds)
            row = rows.reshape(-1)
            shaper(random, row)
            row *= min(scale, _PEAK / max(np.abs(row).max(), 1))
        blocks.append(stored(values, random, block.reshape(-1), flushes))
    return np.concatenate(blocks)
