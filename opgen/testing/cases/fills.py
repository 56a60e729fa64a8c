"""Ways to fill the inputs of a call. Each function returns one, which is asked for every input."""

import math
from collections.abc import Sequence

import numpy as np

from opgen.dtypes import Array
from opgen.testing import formats
from opgen.testing.cases.builder import Fill, Slot, repeated
from opgen.testing.cases.values import Random
from opgen.testing.rounding import decode


def cross(random: Random, pools: Sequence[Array], most: int) -> list[Array]:
    """Columns that hold every combination of the pools' values, shuffled, or `most` of them."""
    sizes = [pool.size for pool in pools]
    if math.prod(sizes) > most:
        return [random.choice(pool, most) for pool in pools]
    picks = np.unravel_index(random.permutation(math.prod(sizes)), sizes)
    return [pool[indices] for pool, indices in zip(pools, picks, strict=True)]


def given(columns: Sequence[Array]) -> Fill:
    return lambda slot: columns[slot.position]


def only(position: int, array: Array, others: Fill) -> Fill:
    return lambda slot: array if slot.position == position else others(slot)


def moderate(random: Random) -> Fill:
    return lambda slot: slot.values.moderate(random, slot.size)


def wide(random: Random) -> Fill:
    return lambda slot: slot.values.wide(random, slot.size)


def constant(random: Random, number: float) -> Fill:
    def fill(slot: Slot) -> Array:
        value = number if slot.values.dtype.is_float else math.ceil(number)
        return slot.values.near(random, np.array([float(value)]))

    return fill


def ones(random: Random) -> Fill:
    return constant(random, 1)


def tame(random: Random) -> Fill:
    """Magnitudes around one; a lone value is one, so that it lets ties through."""
    return lambda slot: slot.values.tame(random, slot.size) if slot.size > 1 else ones(random)(slot)


def _first(random: Random, fill: Fill) -> Fill:
    return lambda slot: slot.values.tame(random, slot.size) if slot.position else fill(slot)


def wide_first(random: Random) -> Fill:
    return _first(random, wide(random))


def spread(random: Random) -> Fill:
    """Magnitudes from 2^-12 to 2^10, over which elementary functions change their method."""

    def fill(slot: Slot) -> Array:
        sizes = np.exp2(random.uniform(-12 if slot.values.dtype.is_float else 0, 10, slot.size))
        return slot.values.near(random, sizes * random.choice([-1, 1], slot.size))

    return fill


def close(random: Random) -> Fill:
    """Further inputs equal the first, or its negative, or lie one code away."""
    first: list[Array] = []

    def fill(slot: Slot) -> Array:
        values, array = slot.values, slot.values.moderate(random, slot.size, 30)
        if slot.position == 0:
            first[:] = [array]
        elif first and first[0].dtype == array.dtype and values.dtype.bits > 8:
            bits = formats.codes(repeated(first[0], slot.size))
            beside = (bits + random.integers(-1, 2, slot.size).astype(bits.dtype)).view(array.dtype)
            signs = random.choice([1.0, 1.0, -1.0], slot.size)
            return values.near(random, decode(beside, values.dtype) * signs)
        return array

    return fill


def mixed(random: Random) -> Fill:
    """Everyday values, with a quarter special and a quarter of any magnitude."""

    def fill(slot: Slot) -> Array:
        values, size = slot.values, min(slot.size, 4099)
        pools = [values.moderate(random, size), values.wide(random, size // 2 + 1)]
        pools.append(random.choice(values.specials, size // 2 + 1))
        return random.choice(np.concatenate(pools), slot.size)

    return fill


def few(random: Random) -> Fill:
    """Five distinct values and both zeros, so that rows are full of ties."""

    def fill(slot: Slot) -> Array:
        zeros = slot.values.near(random, np.array([0.0, -0.0]))
        return random.choice(np.concatenate([slot.values.moderate(random, 5), zeros]), slot.size)

    return _first(random, fill)


def ordered(random: Random) -> Fill:
    """Rows that rise and fall by turns."""

    def fill(slot: Slot) -> Array:
        array = slot.values.moderate(random, slot.size)
        rows = array[np.argsort(decode(array, slot.values.dtype))].reshape(slot.rows, -1)
        rows[1::2] = rows[1::2, ::-1].copy()
        return rows.reshape(-1)

    return _first(random, fill)


def scaled_rows(random: Random) -> Fill:
    def fill(slot: Slot) -> Array:
        scales = np.exp2(random.uniform(-12, 8, slot.rows)).repeat(slot.length)
        return slot.values.moderate(random, slot.size, scales)

    return _first(random, fill)


def offset(random: Random) -> Fill:
    """Rows far from zero for their spread, where a careless formula cancels or overflows."""

    def fill(slot: Slot) -> Array:
        centres = repeated(np.array([900.0, -200.0, 100.0, -30.0]), slot.rows).repeat(slot.length)
        return slot.values.near(random, centres + 2 * random.standard_normal(slot.size))

    return _first(random, fill)


def decided_last(random: Random) -> Fill:
    """Everyday rows whose extremes stand at their ends, where a tail is easily lost."""

    def fill(slot: Slot) -> Array:
        rows = slot.values.moderate(random, slot.size).reshape(slot.rows, -1)
        if slot.position == 0 and slot.length > 1:
            for row in rows:
                for end, find in ((-2, np.argmin), (-1, np.argmax)):
                    extreme = int(find(decode(row, slot.values.dtype)))
                    row[[end, extreme]] = row[[extreme, end]]
        return rows.reshape(-1)

    return fill


def planted(random: Random, position: int, share: float) -> Fill:
    """Everyday values, with special ones at a share of the places in one input."""

    def fill(slot: Slot) -> Array:
        if slot.position != position:
            return slot.values.tame(random, slot.size)
        array = slot.values.moderate(random, slot.size)
        places = np.flatnonzero(random.random(slot.size) < share)
        array[places] = random.choice(slot.values.core, places.size)
        return array

    return fill


def one_planted(random: Random, position: int, special: np.generic) -> Fill:
    def fill(slot: Slot) -> Array:
        array = planted(random, position, 0)(slot)
        if slot.position == position:
            array[random.choice([0, slot.size // 2, -1])] = special
        return array

    return fill


def repeating(fill: Fill, along_rows: bool) -> Fill:
    """Values that repeat along one direction, so that a stride of zero can hold them."""

    def repeat(slot: Slot) -> Array:
        array = fill(slot)
        if slot.rows == 1 and not along_rows:
            return array[:1]
        return array[: slot.rows].repeat(slot.length) if along_rows else array[: slot.length]

    return repeat
