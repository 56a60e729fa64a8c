"""Samples, and measures of error, for the tests of the elementary functions."""

import ctypes
import math

import numpy as np
from harness import host_isas
from mpmath import mp


def on_every_isa(library, name, dtype, *arguments):
    """The function's results, once every ISA of this machine has given the same bits."""
    columns = np.array(np.broadcast_arrays(*arguments), dtype)
    count = columns.shape[1]
    padded = np.ascontiguousarray(np.pad(columns, [(0, 0), (0, -count % 32)]))
    results = []
    for isa in host_isas():
        out = np.empty_like(padded[0])
        library(isa)[f"{name}_{dtype}"](out.ctypes, padded.ctypes, ctypes.c_size_t(out.size))
        results.append(out[:count])
        assert_same(results[-1], results[0], columns)
    return results[0]


def assert_same(got, expected, arguments):
    expected = np.asarray(expected, got.dtype)
    same = (got == expected) & (np.signbit(got) == np.signbit(expected))
    wrong = ~(same | np.isnan(got) & np.isnan(expected))
    assert not wrong.any(), (np.asarray(arguments)[..., wrong], got[wrong], expected[wrong])


def error_in_ulp(got, true, dtype, magnitude=None):
    """Infinity counts as the float after the largest."""
    if math.isnan(got):
        return math.inf
    info = np.finfo(dtype)
    top = mp.ldexp(1, info.maxexp)
    got, true = (max(-top, min(mp.mpf(value), top)) for value in (got, true))
    magnitude = min(max(abs(true if magnitude is None else magnitude), float(info.tiny)), top / 2)
    return float(mp.ldexp(abs(got - true), info.nmant + 1 - mp.frexp(magnitude)[1]))


def any_bits(rng, dtype, count):
    return np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)


def positives(rng, dtype, count):
    """Spread evenly over the binades, subnormal ones included."""
    info = np.finfo(dtype)
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp, count)
    return np.ldexp(rng.uniform(1, 1.999, count), exponents).astype(dtype)
