"""Inputs at and around every place where a conversion's answer changes."""

import functools

import numpy as np

from opgen.dtypes import DTYPES
from opgen.testing.rounding import decode

NARROW = [dtype for dtype in DTYPES.values() if dtype.is_narrow]


def all_codes(dtype):
    return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype.numpy)


def landmarks(target, random):
    """Magnitudes that `target` holds, and its ties, as float64."""
    powers = 2.0 ** np.r_[-1074, -1022, -200, -152:-120, -26:66, 126:130, 1023]
    general = np.r_[np.outer(powers, [1, 1.25, 1.5]).ravel(), np.arange(0, 20, 0.25)]
    if not target.is_float:
        near_powers = np.add.outer(2.0 ** np.arange(65), np.arange(-2, 2, 0.5))
        return np.r_[general, near_powers.ravel()]
    if target.is_narrow:
        values = decode(all_codes(target), target)
        values = np.unique(np.abs(values[np.isfinite(values)]))
        above = np.r_[values[1:], 2 * values[-1] - values[-2]]
    else:
        bits = np.r_[0:4, 0x7FFFFF, 0x7F7FFFFF, random.integers(0, 0x7F7FFFFF, 2000)]
        single = bits.astype(np.uint32).view(np.float32)
        values = single.astype(np.float64)
        above = np.minimum(np.nextafter(single, np.float32(np.inf)).astype(np.float64), 2.0**128)
    return np.r_[general, values, above[-1], (values + above) / 2]


def float_samples(source, marks, random):
    unsigned = f"u{source.itemsize}"
    bits = marks.astype(source.numpy).view(unsigned)
    infinity = np.array([np.inf], source.numpy).view(unsigned)
    noise = np.frombuffer(random.bytes(2000 * source.itemsize), unsigned)
    ordinary = np.exp2(random.uniform(-26, 66, 4000)).astype(source.numpy).view(unsigned)
    bits = np.r_[bits, infinity, np.array([np.nan], source.numpy).view(unsigned)]
    bits = np.r_[bits - 1, bits, bits + 1, noise, ordinary]
    return np.r_[bits, bits ^ (1 << source.bits - 1)].view(source.numpy)


def integer_samples(source, marks, random):
    noise = np.frombuffer(random.bytes(8 * 2000), np.uint64)
    noise = noise >> random.integers(0, 64, noise.size, np.uint64)
    # Few significant bits and then one more, at each distance: ties of every width.
    lone_bits = np.uint64(1) << np.arange(64, dtype=np.uint64)
    ties = np.add.outer(lone_bits, np.r_[lone_bits, 3 * lone_bits]).ravel()
    exact = np.unique(np.r_[marks[(marks >= 0) & (marks < 2.0**64)].astype(np.uint64), noise, ties])
    around = np.r_[exact - 1, exact, exact + 1]
    return np.unique(np.r_[around, -around].astype(source.numpy))


@functools.cache
def samples(source, target):
    if source.kind == "bool":
        return np.arange(70) % 3 == 1
    if source.bits <= 16:
        return all_codes(source)
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        make = float_samples if source.is_float else integer_samples
        return make(source, landmarks(target, random), random)


def assert_same(got, expected, dtype, inputs, context=""):
    """Equal bits, except that any NaN matches any other."""
    unsigned = f"u{dtype.itemsize}"
    wrong = np.flatnonzero(got.view(unsigned) != expected.view(unsigned))
    if dtype.is_float:
        wrong = wrong[
            ~(np.isnan(decode(got[wrong], dtype)) & np.isnan(decode(expected[wrong], dtype)))
        ]
    first = wrong[:4]
    assert not wrong.size, (
        f"{context}: {wrong.size} wrong; {inputs[first].tolist()} gave "
        f"{got.view(unsigned)[first]}, not {expected.view(unsigned)[first]}"
    )
