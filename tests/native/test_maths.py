"""og_maths.h against mpmath, C99's special values and NumPy's validation tables."""

import csv
import functools
import math
import os
import re
import shlex
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from harness import FLAGS, INCLUDES, ISA_FLAGS, compile_library, host_isas
from measures import any_bits, assert_same, error_in_ulp, on_every_isa, positives
from mpmath import mp

ROOT = Path(__file__).resolve().parents[2]
DTYPES = ["float32", "float64"]
INF, NAN = math.inf, math.nan

# name: (bound in ULP, true value, the interval in which the result varies)
UNARY = {
    "exp": (1, mp.exp, lambda end: (-1.2 * end, end)),
    "exp2": (2, lambda x: 2**x, lambda end: (-1.75 * end, 1.45 * end)),
    "expm1": (2, mp.expm1, lambda end: (-40, end)),
    "log": (2, mp.log, lambda end: (0, 4)),
    "log2": (2, lambda x: mp.log(x, 2), lambda end: (0, 4)),
    "log1p": (1.25, mp.log1p, lambda end: (-1, 4)),
    "tanh": (2, mp.tanh, lambda end: (-21, 21)),
    "erf": (2, mp.erf, lambda end: (-6.5, 6.5)),
    "erfc": (4, mp.erfc, lambda end: (-6.5, 1.2 * end**0.5)),
    "sigmoid": (4, lambda x: 1 / (1 + mp.exp(-x)), lambda end: (-1.2 * end, 40)),
    "softplus": (4, lambda x: mp.log1p(mp.exp(x)), lambda end: (-1.2 * end, 40)),
    "normal_tail": (2, lambda x: mp.ncdf(-abs(x)), lambda end: (-9, 9)),
}
COMPOSED = {
    "sigmoid": "({ T e = F(exp)(-ABS(x)); (x < 0 ? e : 1) / (1 + e); })",
    "softplus": "(x > 0 ? x : 0) + F(log1p)(F(exp)(-ABS(x)))",
}


def source():
    lines = ['#include "og_maths.h"']
    for dtype in DTYPES:
        bodies = {name: COMPOSED.get(name, f"F({name})(x)") for name in UNARY}
        bodies["pow"] = "F(pow)(x, in[n + i])"
        if dtype == "float64":
            bodies["pow_sum"] = "F(pow_sum)(x, in[n + i], in[2 * n + i])"
        lines += [f"#define T og_{dtype}", f"#define F(name) og_##name##_{dtype}"]
        lines.append(f"#define ABS __builtin_fabs{'f' if dtype == 'float32' else ''}")
        lines += [
            f"void {name}_{dtype}(T *restrict out, const T *in, size_t n) {{"
            "  for (size_t start = 0; start < n; start += 32)"
            "    for (size_t lane = 0; lane < 32; lane++) {"
            f"     size_t i = start + lane; T x = in[i]; out[i] = {body}; }} }}"
            for name, body in bodies.items()
        ]
        lines += ["#undef T", "#undef F", "#undef ABS"]
    return "\n".join(lines) + "\n"


@functools.cache
def library(isa):
    return compile_library(source(), isa, ["-Wall", "-Wextra", "-Werror", "-lm"])


run = functools.partial(on_every_isa, library)


def assert_within(bound, name, dtype, reference, *arguments):
    rows = zip(*(column.tolist() for column in arguments), strict=True)
    with mp.workprec(128):
        for got, row in zip(run(name, dtype, *arguments).tolist(), rows, strict=True):
            true = reference(*map(mp.mpf, row))
            error = error_in_ulp(got, true, dtype, 0.5 if name == "normal_tail" else None)
            assert error < bound, f"{name}{row} = {got} is {error} ULP from {true}"


def hard_spots(dtype):
    """Both sides of each change of formula, of reduction and of the result's class."""
    info = np.finfo(dtype)
    ends = [info.maxexp, info.minexp, info.minexp - info.nmant, info.minexp - info.nmant - 1]
    spots = [0, info.tiny, info.max, info.eps, 2.0**-60, 0.25, 0.5, 1, 1.5, 2, 2 / info.eps]
    spots += [0.5**0.5, 2**0.5, 0.9375, 1.0625, 4, 6, 10.125, 27.25]
    spots += [*ends, *(end * math.log(2) for end in ends), (info.maxexp - 0.5) * math.log(2)]
    spots += [n * math.log(2) / 4 for n in [*range(1, 10), *range(46, 54), *range(104, 112)]]
    bits = np.abs(np.array(spots, dtype)).view(f"i{info.bits // 8}")
    near = (bits[:, None] + np.arange(-2, 3, dtype=bits.dtype)).ravel().view(dtype)
    near = near[np.isfinite(near)]
    return np.concatenate([near, -near])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", UNARY)
def test_unary_against_mpmath(name, dtype):
    bound, function, interval = UNARY[name]
    rng = np.random.default_rng(1)
    wide = positives(rng, dtype, 400) * rng.choice([-1, 1], 400)
    varying = rng.uniform(*interval(math.log(np.finfo(dtype).max)), 600)
    small = rng.uniform(-2, 2, 600) * 2.0 ** -rng.integers(0, 30, 600)
    parts = [wide, varying, rng.uniform(-2, 2, 600), small, 1 + small[:200], hard_spots(dtype)]
    x = np.concatenate(parts).astype(dtype)
    x = x[x > {"log": 0, "log2": 0, "log1p": -1}.get(name, -INF)]

    def reference(value):
        # mpmath is slow on huge arguments; past 2000 the rest are flat or equal to x.
        if name.startswith("log") or abs(value) < 2000:
            return function(value)
        if name == "softplus":
            return max(value, 0)
        return function(mp.sign(value) * 2000)

    assert_within(bound, name, dtype, reference, x)


@pytest.mark.parametrize(("dtype", "end", "bits"), [("float32", 15, 17), ("float64", 39, 42)])
def test_normal_tail_keeps_its_digits(dtype, end, bits):
    x = np.random.default_rng(1).uniform(-end, end, 1000).astype(dtype)
    with mp.workprec(128):
        for value, got in zip(x.tolist(), run("normal_tail", dtype, x).tolist(), strict=True):
            true = mp.ncdf(-abs(value))
            assert abs(got - true) < mp.ldexp(max(true, float(np.finfo(dtype).tiny)), -bits), value


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("name", "cases"),
    {
        "exp": [(0.0, 1), (-0.0, 1), (INF, INF), (-INF, 0.0), (1e4, INF), (-1e4, 0.0)],
        "exp2": [(0.0, 1), (-0.0, 1), (INF, INF), (-INF, 0.0), (1e4, INF), (-1e4, 0.0)],
        "expm1": [(0.0, 0.0), (-0.0, -0.0), (INF, INF), (-INF, -1), (1e4, INF), (-1e4, -1)],
        "log": [(0.0, -INF), (-0.0, -INF), (1, 0.0), (INF, INF), (-INF, NAN), (-1e-45, NAN)],
        "log2": [(0.0, -INF), (-0.0, -INF), (1, 0.0), (INF, INF), (-INF, NAN), (-1e-45, NAN)],
        "log1p": [(0.0, 0.0), (-0.0, -0.0), (-1, -INF), (INF, INF), (-INF, NAN), (-1.001, NAN)],
        "tanh": [(0.0, 0.0), (-0.0, -0.0), (INF, 1), (-INF, -1), (30, 1)],
        "erf": [(0.0, 0.0), (-0.0, -0.0), (INF, 1), (-INF, -1), (6, 1)],
        "normal_tail": [(0.0, 0.5), (-0.0, 0.5), (INF, 0.0), (-INF, 0.0), (40, 0.0)],
        "erfc": [(0.0, 1), (-0.0, 1), (INF, 0.0), (-INF, 2), (30, 0.0)],
    }.items(),
)
def test_special_values(name, cases, dtype):
    x, expected = np.array([*cases, (NAN, NAN), (-NAN, NAN)], dtype).T
    assert_same(run(name, dtype, x), expected, x)
    patterns = any_bits(np.random.default_rng(2), dtype, 100_000)
    assert np.isnan(run(name, dtype, patterns)[np.isnan(patterns)]).all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_powers_of_two_are_exact(dtype):
    info = np.finfo(dtype)
    n = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = np.ldexp(1.0, n)
    assert_same(run("exp2", dtype, n), powers, n)
    assert_same(run("log2", dtype, powers), n, powers)
    assert_same(run("pow", dtype, 2, n), powers, n)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["exp", "exp2", "expm1", "log", "log2", "log1p", "tanh"])
def test_numpy_validation_tables(name, dtype):
    """Each row gives a rounded result, and how many floats away another may be."""
    path = Path(np.__file__).parent / f"_core/tests/data/umath-validation-set-{name}.csv"
    rows = [row for row in csv.reader(path.read_text().splitlines()) if row[:1] == [f"np.{dtype}"]]
    assert rows
    unsigned = f"u{np.dtype(dtype).itemsize}"
    x, expected = (np.array([int(r[i], 16) for r in rows], unsigned).view(dtype) for i in (1, 2))
    got = run(name, dtype, x)
    ordinary = np.isfinite(expected)
    assert_same(got[~ordinary], expected[~ordinary], x[~ordinary])
    got_bits, expected_bits = got.view(unsigned), expected.view(unsigned)
    distance = np.maximum(got_bits, expected_bits) - np.minimum(got_bits, expected_bits)
    allowed = np.minimum([int(row[3]) for row in rows], math.ceil(UNARY[name][0]))
    wrong = ordinary & (distance > allowed)
    assert not wrong.any(), (x[wrong], got[wrong], expected[wrong])


def power_samples(rng, dtype):
    """Results over the whole range, from any base and from those whose logarithm is hardest."""
    info = np.finfo(dtype)
    near_one = 1 + rng.uniform(-1, 1, 500) * 2.0 ** -rng.integers(1, info.nmant, 500)
    near_split = rng.choice([0.5**0.5, 2**0.5], 1000) * rng.uniform(0.99, 1.01, 1000)
    parts = [positives(rng, dtype, 1000), rng.uniform(0, 20, 500), near_one, near_split]
    x = np.concatenate(parts).astype(dtype)
    x = x[x != 1]
    exponent = rng.uniform(info.minexp - info.nmant - 3, info.maxexp + 3, x.size)
    return x, (exponent / np.log2(x)).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_pow_is_faithful(dtype):
    x, y = power_samples(np.random.default_rng(3), dtype)
    assert_within(1, "pow", dtype, mp.power, x, y)
    assert_within(1, "pow", dtype, mp.power, -x[::4], np.rint(y[::4]))


def test_pow_sum_is_faithful():
    rng = np.random.default_rng(4)
    base, high = power_samples(rng, "float64")
    low = np.spacing(high) * rng.uniform(-0.5, 0.5, high.size)
    assert_within(1, "pow_sum", "float64", lambda b, h, r: b ** (h + r), base, high, low)


@pytest.mark.parametrize("dtype", DTYPES)
def test_representable_powers_are_exact(dtype):
    limit = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(b, n, b**n) for b in range(-99, 100) for n in range(54) if abs(b**n) <= limit]
    cases += [(10, n, 10**n) for n in range(11 if dtype == "float32" else 23)]
    cases += [(b**4, n / 4, b**n) for b in range(1, 60) for n in range(1, 5)]
    cases += [(b / 8, 3, Fraction(b, 8) ** 3) for b in range(200)]
    x, y, expected = np.array(cases, dtype).T
    assert_same(run("pow", dtype, x, y), expected, [x, y])


def annex_f_pow(x, y):
    """C99 F.9.4.4, or None where it gives no value."""
    odd = math.isfinite(y) and y % 2 == 1
    sign = math.copysign(1, x) if odd else 1
    if y == 0 or x == 1:
        return 1
    if math.isnan(x) or math.isnan(y):
        return NAN
    if -INF < x < 0 and math.isfinite(y) and y % 1:
        return NAN
    if x == -1:
        return sign
    if x == 0 or math.isinf(x) or abs(y) > 1e6:  # no base in the test is near enough to 1
        return sign * (INF if (abs(x) > 1) == (y > 0) else 0.0)
    return None


@pytest.mark.parametrize(
    ("name", "dtype"), [("pow", "float32"), ("pow", "float64"), ("pow_sum", "float64")]
)
def test_pow_special_values(name, dtype):
    info = np.finfo(dtype)
    whole = 2.0**info.nmant
    values = [0, info.smallest_subnormal, 0.5, 1, 1.5, 2, 3, info.max, INF, NAN]
    values += [whole - 1, whole - 0.5, whole, whole + 1, 2 * whole - 1, 2 * whole, 2 * whole + 2]
    values = [sign * float(value) for value in values for sign in (1, -1)]
    cases = [(x, y, annex_f_pow(x, y)) for x in values for y in values]
    x, y, expected = np.array([case for case in cases if case[2] is not None], dtype).T
    assert_same(run(name, dtype, x, y, 0), expected, [x, y])


def test_a_low_part_makes_the_exponent_a_fraction():
    base = [-2, -1, -0.0, -INF, 1]
    assert_same(run("pow_sum", "float64", base, 3, 1e-20), [NAN, NAN, 0.0, INF, 1], base)


def test_every_function_vectorises():
    isa = "aarch64" if "aarch64" in host_isas() else "x86-64-v3"
    command = [*shlex.split(os.environ.get("CC") or "cc"), *FLAGS, *ISA_FLAGS[isa], *INCLUDES]
    command += ["-S", "-x", "c", "-", "-o", "-"]
    assembly = subprocess.check_output(command, input=source(), text=True)
    assert re.search(r"\b(vfmadd\d+p[sd]|fmla)\b", assembly)
    assert not re.findall(r"\b(?:vfn?m(?:add|sub)\d+s[sd]|fn?m(?:add|sub))\b", assembly)


def run_tool(name, *arguments):
    command = [sys.executable, "-m", f"tools.{name}", *arguments]
    done = subprocess.run(command, capture_output=True, cwd=ROOT)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_a_sample_of_the_float32_sweep():
    run_tool("sweep_float32", "--stride", "1009")


@pytest.mark.slow
def test_the_coefficients_are_those_that_the_script_fits():
    run_tool("fit_coefficients", "--check")
