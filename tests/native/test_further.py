"""og_further.h against mpmath and C99's special values, and og_random.h against known answers."""

import ctypes
import functools
import itertools
import math
import os
import re
import shlex
import subprocess

import numpy as np
import pytest
from harness import FLAGS, INCLUDES, ISA_FLAGS, compile_library, host_isas
from measures import any_bits, assert_same, error_in_ulp, on_every_isa, positives
from mpmath import mp

DTYPES = ["float32", "float64"]
INF, NAN = math.inf, math.nan
CIRCULAR = ("sin", "cos", "tan")

# name: (bound in ULP, true value, the open interval on which it is finite)
UNARY = {
    "sin": (2, mp.sin, (-INF, INF)),
    "cos": (2, mp.cos, (-INF, INF)),
    "tan": (4, mp.tan, (-INF, INF)),
    "asin": (2, mp.asin, (-1, 1)),
    "acos": (2, mp.acos, (-1, 1)),
    "atan": (2, mp.atan, (-INF, INF)),
    "sinh": (2, mp.sinh, (-2000, 2000)),
    "cosh": (2, mp.cosh, (-2000, 2000)),
    "asinh": (2, mp.asinh, (-INF, INF)),
    "acosh": (2, mp.acosh, (1, INF)),
    "atanh": (2, mp.atanh, (-1, 1)),
    "log10": (1, mp.log10, (0, INF)),
    "cbrt": (1, lambda x: mp.sign(x) * mp.cbrt(abs(x)), (-INF, INF)),
    "lgamma": (4, lambda x: mp.loggamma(x).real, (-INF, INF)),
}
BINARY = ("atan2", "hypot", "nextafter")


def loop(name, dtype, statement):
    return (
        f"void {name}_{dtype}(og_{dtype} *restrict out, const og_{dtype} *in, size_t n) {{"
        f"  for (size_t i = 0; i < n; i += 32) {statement}; }}\n"
    )


def source(scalar_forms=True):
    text = '#include "og_further.h"\n#include "og_random.h"\n'
    x, y = "in[i + lane]", "in[n + i + lane]"
    for dtype, name in itertools.product(DTYPES, [*UNARY, *BINARY]):
        call = f"og_{name}_{dtype}({x}{f', {y}' * (name in BINARY)})"
        each = f"OG_EACH_LANE out[i + lane] = {call}"
        if name in CIRCULAR:
            text += loop(name, dtype, f"og_{name}_block_{dtype}(out + i, in + i)")
            text += loop(f"scalar_{name}", dtype, each) * scalar_forms
        else:
            text += loop(name, dtype, each)
    text += loop("philox", "uint64", "og_philox_block_uint64(out + i, in + i, in + n + i)")
    return (
        text
        + "void rounds(og_philox_words *w, uint32_t *k) { *w = og_philox_rounds(*w, *k, k[1]); }"
    )


@functools.cache
def library(isa):
    return compile_library(source(), isa, ["-Wall", "-Wextra", "-Werror", "-lm"])


run = functools.partial(on_every_isa, library)


def assert_within(bound, name, dtype, reference, *arguments):
    rows = zip(*(column.tolist() for column in arguments), strict=True)
    with mp.workprec(128):
        for got, row in zip(run(name, dtype, *arguments).tolist(), rows, strict=True):
            true = reference(*map(mp.mpf, row))
            at_least_one = max(abs(true), 1) if name == "lgamma" and row[0] < 0 else None
            error = error_in_ulp(got, true, dtype, at_least_one)
            assert error < bound, f"{name}{row} = {got} is {error} ULP from {true}"


def samples(dtype):
    """Every binade, everyday values, and both sides of each change of formula and each zero."""
    rng, info = np.random.default_rng(1), np.finfo(dtype)
    spots = [info.tiny, info.max, 0.5, 1, 2, 3, 4, 12, 17, 32, 2.457024738220801, 2.747682646727413]
    spots += [2.0**n for n in (-26, -12, 12, 17, 26, 40)] + [math.log(info.max) + math.log(2)]
    spots += [n * math.pi / 4 for n in range(1, 9)] + [n * math.log(2) / 2 for n in (1, 3, 25)]
    bits = np.array(spots, dtype).view(f"i{info.bits // 8}")
    near = (bits[:, None] + np.arange(-1, 2, dtype=bits.dtype)).ravel().view(dtype)
    small = rng.uniform(-1, 1, 150) * 2.0 ** -rng.integers(0, info.nmant, 150)
    scaled = rng.uniform(0, 1, 300) * 2.0 ** rng.integers(0, 10, 300)
    x = np.concatenate([positives(rng, dtype, 200), scaled, small, 1 + small]).astype(dtype)
    x = np.concatenate([x * rng.choice([-1, 1], x.size).astype(dtype), near, -near])
    return x[np.isfinite(x)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", UNARY)
def test_unary_against_mpmath(name, dtype):
    bound, function, (low, high) = UNARY[name]
    x = samples(dtype)
    is_pole = (x <= 0) & (x == np.rint(x)) & (name == "lgamma")
    assert_within(bound, name, dtype, function, x[(low < x) & (x < high) & ~is_pole])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", CIRCULAR)
def test_angles_that_come_closest_to_a_quarter_turn(name, dtype):
    """In each binade, the continued fraction of pi/2 in its units gives the worst cancellation."""
    info, found = np.finfo(dtype), []
    with mp.workprec(1400):
        for exponent in range(-info.nmant, info.maxexp - info.nmant):
            rest, before, whole = mp.frac(mp.ldexp(2 / mp.pi, exponent)), 0, 1
            while (following := int(1 / rest) * whole + before) < 2 ** (info.nmant + 1):
                rest, before, whole = mp.frac(1 / rest), whole, following
            found.append(math.ldexp(whole, exponent))
    assert_within(UNARY[name][0], name, dtype, UNARY[name][1], np.array(found, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", CIRCULAR)
def test_a_block_has_the_bits_of_its_scalars(name, dtype):
    x = np.concatenate([samples(dtype), any_bits(np.random.default_rng(2), dtype, 10_000)])
    assert_same(run(name, dtype, x), run(f"scalar_{name}", dtype, x), x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["atan2", "hypot"])
def test_binary_against_mpmath(name, dtype):
    rng, x = np.random.default_rng(3), samples(dtype)
    with np.errstate(over="ignore"):
        y = np.concatenate([rng.permutation(x), (x * rng.uniform(-3, 3, x.size)).astype(dtype)])
    kept = np.isfinite(y) & (y != 0)
    assert_within(2, name, dtype, getattr(mp, name), np.tile(x, 2)[kept], y[kept])


def edges(dtype):
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, info.tiny, 1, 2, info.max, INF, NAN], dtype)
    return np.concatenate([sizes, -sizes])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*(name for name in UNARY if name != "lgamma"), *BINARY])
def test_special_values_are_those_of_the_c_library(name, dtype):
    arguments = [grid.ravel() for grid in np.meshgrid(*[edges(dtype)] * (1 + (name in BINARY)))]
    with np.errstate(all="ignore"):
        wide = dtype if name == "nextafter" else np.longdouble
        expected = getattr(np, name)(*(a.astype(wide) for a in arguments)).astype(dtype)
    is_special = np.isin(np.abs(expected), [0, INF]) | np.isnan(expected) | (name == "nextafter")
    is_special |= np.any([np.isinf(a) | (a == 0) for a in arguments], 0)
    got = run(name, dtype, *arguments)
    assert_same(got[is_special], expected[is_special], np.array(arguments)[:, is_special])


@pytest.mark.parametrize("dtype", DTYPES)
def test_lgamma_at_its_poles_zeros_and_ends(dtype):
    largest = np.finfo(dtype).max
    x = np.array([0, -0.0, -1, -2, -3, -1e20, -largest, largest, INF, -INF, 1, 2, NAN], dtype)
    assert_same(run("lgamma", dtype, x), [INF] * 10 + [0, 0, NAN], x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", UNARY)
def test_any_nan_gives_nan(name, dtype):
    patterns = any_bits(np.random.default_rng(2), dtype, 30_000)
    assert np.isnan(run(name, dtype, patterns)[np.isnan(patterns)]).all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_representable_results_are_exact(dtype):
    n = np.arange(11 if dtype == "float32" else 23)
    assert_same(run("log10", dtype, [float(10 ** int(k)) for k in n]), n, n)
    n = np.arange(-255, 256) / 8
    assert_same(run("cbrt", dtype, n * n * n), n, n)
    assert_same(run("hypot", dtype, 3 * n, 4 * n), 5 * abs(n), n)


# The counter, the key and the result, from the Philox authors' known-answer tests.
@pytest.mark.parametrize(
    "words",
    [
        "0 0 0 0  0 0  6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff " * 6 + "408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344  a4093822 299f31d0"
        "  d16cfe09 94fdcceb 5001e420 24126ea1",
    ],
)
def test_philox_gives_the_known_answers(words):
    state, key, expected = np.split(np.uint32([int(word, 16) for word in words.split()]), [4, 6])
    library(host_isas()[-1]).rounds(state.ctypes, key.ctypes)
    assert state.tolist() == expected.tolist()


@pytest.mark.parametrize("start", [0, 3, 2**34 - 16, 2**63, 2**64 - 16])
@pytest.mark.parametrize("seeds", [[0], [2**63 + 5], range(64)])
def test_a_counter_picks_a_block_and_a_word(start, seeds):
    seed, counter = np.resize(np.uint64(seeds), 64), np.uint64(start) + np.arange(64, dtype="u8")
    expected = []
    for key, place in zip(seed.tolist(), counter.tolist(), strict=True):
        state = (ctypes.c_uint32 * 4)(place // 4 % 2**32, place // 4 >> 32, 0, 0)
        library(host_isas()[0]).rounds(state, (ctypes.c_uint32 * 2)(key % 2**32, key >> 32))
        expected.append(state[place % 4])
    assert run("philox", "uint64", seed, counter).tolist() == expected


def test_every_function_vectorises():
    isa = "aarch64" if "aarch64" in host_isas() else "x86-64-v3"
    command = [*shlex.split(os.environ.get("CC") or "cc"), *FLAGS, *ISA_FLAGS[isa], *INCLUDES]
    command += ["-S", "-x", "c", "-", "-o", "-"]
    assembly = subprocess.check_output(command, input=source(scalar_forms=False), text=True)
    bodies = dict(
        re.findall(r"^(?!og_)(\w+_float\d\d):(.*?)\.size", assembly, re.MULTILINE | re.DOTALL)
    )
    assert len(bodies) == 2 * (len(UNARY) + len(BINARY))
    scalar = r"\b(?:vfn?m(?:add|sub)\d+s[sd]|fn?m(?:add|sub))\b"
    assert [name for name, body in bodies.items() if re.search(scalar, body)] == []
