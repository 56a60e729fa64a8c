"""What linspace promises on each arch."""

import functools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from contract import ARCHS, ASCEND, FLOATS, INTS, accepted, assert_refused, assert_same

import opgen
from opgen import ops
from opgen.conformance import conform, find_definition

OLDER = ["int8", "uint8", "int32", "float16", "float32", "float64"]
NEWER = [*OLDER, "bfloat16", "int16", "int64"]
DTYPES = {
    "cpu": INTS + FLOATS,
    "ascend910": OLDER,
    "ascend310p": OLDER,
    "ascend910b": NEWER,
    "ascend950": NEWER,
}
CHIPS = list(DTYPES)[1:]
inf, nan = math.inf, math.nan


def true_values(start, end, steps):
    start, end = Fraction(start), Fraction(end)
    return [start + (end - start) * i / (steps - 1) for i in range(steps)]


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("steps", [0, 3])
def test_dtypes(arch, steps):
    assert accepted(lambda t: ops.linspace(0, 1, steps, t, arch=arch)) == set(DTYPES.get(arch, []))


@pytest.mark.parametrize("arch", ARCHS)
def test_statuses_of_none(arch):
    status = 561103 if arch in ASCEND else 161001
    assert_refused(TypeError, "start", ops.linspace, None, 1, -1, bool, arch=arch, status=status)
    assert_refused(TypeError, "end", ops.linspace, 0, None, 0, arch=arch, status=status)
    assert_refused(TypeError, "steps", ops.linspace, 0, 1, None, arch=arch, status=161001)


def test_the_first_failed_check_wins():
    call = {"start": 0, "end": 300, "steps": -1, "dtype": bool, "out": np.ones(5, np.uint8)}
    for repair, kind, words in [
        ({"arch": "ascend310b"}, ValueError, "lacks the op"),
        ({"arch": "cpu"}, TypeError, "dtype is bool"),
        ({"dtype": np.int8}, TypeError, "must agree"),
        ({"dtype": np.uint8}, ValueError, "negative"),
        ({"steps": 3}, ValueError, "300"),
        ({"end": 3}, ValueError, "5 elements"),
    ]:
        call |= repair
        assert_refused(kind, words, ops.linspace, **call)
    assert_same(call["out"], [1] * 5, np.uint8)


@pytest.mark.parametrize("arch", DTYPES)
def test_steps_0_and_1_are_special_cases(arch):
    assert_same(ops.linspace(3, 9, 0, arch=arch), [], np.float32)
    assert_same(ops.linspace(-0.0, nan, 1, arch=arch), [-0.0], np.float32)
    assert_same(ops.linspace(-3.9, 9, 1, np.int8, arch=arch), [-3], np.int8)
    for steps in (0, 1):
        assert f"steps == {steps}" in str(opgen.plan(ops.linspace, 3, 9, steps, arch=arch))


def test_out_gives_the_dtype_and_is_filled_in_c_order():
    out = np.zeros((3, 4), np.int16).T[::-2]
    assert ops.linspace(0, 5, 6, out=out) is out
    assert_same(out, [[0, 1, 2], [3, 4, 5]], np.int16)
    assert_same(ops.linspace(7, 9, 1, out=np.zeros(())), 7, np.float64)


def test_kinds_of_end():
    assert_same(ops.linspace(False, np.True_, 3), [0, 0.5, 1], np.float32)
    assert_same(ops.linspace(np.float16(1), np.int8(3), 3), [1, 2, 3], np.float32)
    assert_same(ops.linspace(np.uint64(2**64 - 1), 0, 2, np.uint64), [2**64 - 1, 0], np.uint64)
    for end in (1j, np.complex64(1), "1"):
        assert_refused(TypeError, "end must be", ops.linspace, 0, end, 3)


@pytest.mark.parametrize("end", [300, 256.0, -1, inf, nan])
@pytest.mark.parametrize("steps", [0, 1, 3])
def test_cpu_refuses_an_end_that_does_not_fit(end, steps):
    assert_refused(ValueError, "uint8", ops.linspace, 0, end, steps, np.uint8)
    assert_refused(ValueError, "uint8", ops.linspace, end, 0, steps, np.uint8)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((2**53 + 1, 2**53 + 5, 3, "int64"), [2**53 + 1, 2**53 + 3, 2**53 + 5]),
        ((0.9, 4.9, 4, "int32"), [0, 2, 3, 4]),
        ((-0.9, 255.9, 2, "uint8"), [0, 255]),
        ((0, 16777217, 2, "int64"), [0, 16777217]),
        ((-1.5e308, 1.5e308, 3, "float64"), [-1.5e308, 0, 1.5e308]),
        ((-inf, -inf, 3, "float32"), [-inf] * 3),
        ((-0.0, -0.0, 3, "float32"), [-0.0] * 3),
        ((0.1, 0.1, 5, "float64"), [0.1] * 5),
        ((-0.0, 1, 3, "float32"), [-0.0, 0.5, 1]),
        ((1, -0.0, 3, "float64"), [1, 0.5, -0.0]),
        ((1, inf, 3, "float64"), [1, inf, inf]),
        ((5e-324, 1e308, 2, "float64"), [5e-324, 1e308]),
        ((0, 100, 101, "float64"), range(101)),
        ((2**60 + 2**36 + 1, 0, 2, "float32"), [2**60 + 2**37, 0]),
    ],
    ids=str,
)
def test_values_on_cpu(arguments, expected):
    assert_same(ops.linspace(*arguments), expected, arguments[-1])


def test_a_whole_value_is_not_truncated_to_the_one_below():
    assert ops.linspace(0, 30, 23, np.int64)[11] == 15
    assert ops.linspace(0.0, 30.0, 23, np.int64)[11] == 15


def test_float16_is_a_ramp_beyond_its_largest_index():
    assert_same(ops.linspace(0, 1, 70001, np.float16), np.arange(70001) / 70000, np.float16)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_middle_of_a_symmetric_range_is_zero(dtype):
    for end in (1, 0.3, -7, 1e-300, 1.7e308):
        for steps in (3, 7, 99, 1001):
            assert ops.linspace(-end, end, steps, dtype)[steps // 2] == 0


@pytest.mark.parametrize("dtype", INTS)
def test_integers_are_exact_at_every_magnitude(dtype):
    draw, limits = random.Random(0), np.iinfo(dtype)
    for shift in [*range(limits.bits)] * 3:
        start, end = (draw.randint(limits.min, limits.max) >> shift for _ in range(2))
        steps = draw.randint(2, 40)
        expected = list(map(int, true_values(start, end, steps)))
        assert ops.linspace(start, end, steps, dtype).tolist() == expected


def test_a_fractional_end_gives_the_float64_values_truncated():
    for start, end, steps in [(0.5, 30.5, 23), (-7.25, 1e15, 100), (0.1, 9.1, 91), (2**62, 0.5, 9)]:
        expected = np.trunc(ops.linspace(start, end, steps, np.float64))
        assert_same(ops.linspace(start, end, steps, np.int64), expected, np.int64)


def test_float64_has_exact_ends_and_a_bounded_error_at_every_magnitude():
    draw = random.Random(0)
    for exponent in [*range(-1074, 1024, 23), 1024]:
        start, end = (math.ldexp(draw.uniform(-1, 1), exponent) for _ in range(2))
        result = ops.linspace(start, end, 30, np.float64).tolist()
        assert (result[0], result[-1]) == (start, end)
        slack = Fraction(max(abs(start), abs(end))) / 2**51
        for got, true in zip(result, true_values(start, end, 30), strict=True):
            assert abs(Fraction(got) - true) <= Fraction(math.ulp(true)) + slack


@pytest.mark.parametrize("arch", CHIPS)
def test_ascend_converts_the_ends_first(arch):
    assert_same(ops.linspace(0.9, 4.9, 4, np.int32, arch=arch), [0, 1, 2, 4], np.int32)
    assert_same(ops.linspace(-5, 300, 3, np.uint8, arch=arch), [0, 127, 255], np.uint8)
    assert_same(ops.linspace(2049, -2048, 3, np.float16, arch=arch), [2048, 0, -2048], np.float16)


@pytest.mark.parametrize("arch", ["ascend910b", "ascend950"])
def test_ascend_takes_int64_ends_as_float32(arch):
    assert_same(ops.linspace(0, 16777217, 2, np.int64, arch=arch), [0, 16777216], np.int64)
    assert_same(ops.linspace(0.9, 4.9, 4, np.int64, arch=arch), [0, 2, 3, 4], np.int64)
    assert_same(ops.linspace(16777217, 0, 1, np.int64, arch=arch), [16777217], np.int64)


@pytest.mark.parametrize("arch", CHIPS)
def test_ascend_fuses_from_both_ends(arch):
    # float64 holds these products and sums exactly, so each is rounded once.
    step = float(np.float32(2) / np.float32(98))
    expected = [i * step - 1 if i < 49 else 1 - (98 - i) * step for i in range(99)]
    assert expected[49] != 0
    assert_same(ops.linspace(-1, 1, 99, arch=arch), expected, np.float32)


@pytest.mark.parametrize("arch", CHIPS)
def test_float64_on_ascend_is_as_on_cpu(arch):
    for call in [(-1, 1, 99), (-1.5e308, 1.5e308, 3), (inf, inf, 3), (0.1, 0.7, 50)]:
        assert_same(ops.linspace(*call, "f8", arch=arch), ops.linspace(*call, "f8"), np.float64)


@pytest.mark.parametrize("ends", [(-20.5, 49.5), (0.5, 77.5), (101, -100.25)])
def test_a_whole_point_between_fractional_ends_does_not_fall_short(ends):
    for steps in range(2, 200):
        expected = [int(value) for value in true_values(*ends, steps)]
        assert ops.linspace(*ends, steps, np.int32).tolist() == expected


read_once = functools.cache(find_definition)


def older_chip(cores):
    """The arithmetic of the kernels before ascend950, as read from their source."""

    def run_from(origin, step, count, working):
        values = np.arange(min(count, 256)).astype(working) * working(step) + working(origin)
        while values.size < min(count, 16384 // values.itemsize):
            values = np.concatenate([values, values + working(step * np.float32(values.size))])
        runs = [values]
        while len(runs) * values.size < count:
            runs.append(runs[-1] + working(step * np.float32(values.size)))
        return np.concatenate(runs)[:count]

    def linspace(start, end, steps, dtype):
        dtype = np.dtype(dtype or np.float32)
        if steps < 2 or dtype == np.float64:
            return ops.linspace(start, end, steps, dtype, arch="ascend910b")
        held = np.float32 if dtype == np.int64 else dtype
        a, b = (np.float32(ops.linspace(v, v, 1, held, arch="ascend910b")[0]) for v in (start, end))
        if not np.isfinite(b - a):
            raise NotImplementedError
        step = (b - a) / np.float32(steps - 1)
        working = np.float16 if dtype.name in ("float16", "int8", "uint8", "int16") else np.float32
        block = 32 // np.dtype(held).itemsize
        share = -(-steps // (cores * block)) * block
        used = -(-steps // share)
        if used == 1:
            i = np.arange(steps, dtype=np.float32)
            values = np.where(i < steps // 2, a + step * i, b - step * i[::-1]).astype(working)
        else:
            values = np.empty(steps, working)
            for core in range(used):
                low, high = core * share, min(core * share + share, steps)
                if core < used // 2:
                    origin = step * np.float32(core) * np.float32(share) + a
                    values[low:high] = run_from(origin, step, high - low, working)
                else:
                    origin = b - step * np.float32(steps - high)
                    values[low:high] = run_from(origin, -step, high - low, working)[::-1]
        return ops.cast(values, dtype)

    return linspace


@pytest.mark.parametrize("dtype", ["float16", "int8", "int16", "float32", "bfloat16", "int32"])
def test_conformance_allows_an_older_chips_values_and_ours(dtype, monkeypatch):
    monkeypatch.setattr("opgen.conformance.find_definition", read_once)

    def passes(function, arch, family="random"):
        return conform(
            "linspace", function, arch=arch, case=f"{arch}-{dtype}-{family}", isolate=False
        )

    def one_step_short(start, end, steps, dtype, arch):
        return ops.linspace(start, end, steps + 1, dtype, arch=arch)[:-1]

    for family in ("random", "specials", "lengths", "large"):
        for function in (ops.linspace, older_chip(8), older_chip(48)):
            report = passes(function, "ascend910b", family)
            assert report.ok, report
    assert not passes(one_step_short, "ascend910b")
    if dtype in ("float16", "float32"):
        assert not passes(older_chip(48), "ascend950")
