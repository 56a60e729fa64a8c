"""What logspace promises on each arch."""

import math

import mpmath
import numpy as np
import pytest
from contract import ARCHS, FLOATS, INTS, accepted, assert_refused, assert_same

import opgen
from opgen import ops

DTYPES = {
    "cpu": INTS + FLOATS,
    "ascend910b": ["int8", "uint8", "int16", "int32", "float16", "bfloat16", "float32"],
    "ascend950": ["float16", "bfloat16", "float32"],
}
CHIPS = list(DTYPES)[1:]
inf, nan = math.inf, math.nan


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("steps", [0, 3])
def test_dtypes(arch, steps):
    found = accepted(lambda t: ops.logspace(0, 1, steps, dtype=t, arch=arch))
    assert found == set(DTYPES.get(arch, []))


def test_the_first_failed_check_wins():
    call = {"start": 0, "end": None, "steps": -1, "base": 0, "dtype": np.int8}
    call |= {"out": np.ones((1, 3), np.float16), "arch": "ascend910"}
    assert_refused(TypeError, "end is required", ops.logspace, status=161001, **call)
    for repair, kind, words in [
        ({"end": 1}, ValueError, "lacks the op"),
        ({"arch": "ascend950"}, TypeError, "dtype is int8"),
        ({"dtype": np.float32}, TypeError, "must agree"),
        ({"dtype": None}, ValueError, "negative"),
        ({"steps": 3}, ValueError, "base must be above 0"),
        ({"base": 2}, ValueError, "out has shape"),
    ]:
        call |= repair
        assert_refused(kind, words, ops.logspace, **call)


@pytest.mark.parametrize("arch", DTYPES)
def test_steps_0_and_1_are_special_cases(arch):
    assert_same(ops.logspace(2, 9, 0, arch=arch), [], np.float32)
    assert_same(ops.logspace(2, nan, 1, out=np.ones(1, np.float16), arch=arch), [100], np.float16)
    for steps in (0, 1):
        assert f"steps == {steps}" in str(opgen.plan(ops.logspace, 2, 9, steps, arch=arch))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0.5, 2.5, 3, 10, "int32"), [3, 31, 316]),
        ((17, 18, 2, 11, "int64"), [505447028499293771, 11**18]),
        ((-2, 1, 4, 10, "uint8"), [0, 0, 1, 10]),
        ((2, 99, 1, 10, "int8"), [100]),
        ((5, 7, 3, -2, "int8"), [-32, 64, -128]),
        ((38, 40, 2, -3.0, "uint64"), [3**38, 3**40]),
        ((0, 1, 2, 2**63 - 1, "int64"), [1, 2**63 - 1]),
        ((0, 1.0, 2, 2**64 - 1, "uint64"), [1, 2**64 - 1]),
        ((0, 10, 11, 10, "float32"), [10**k for k in range(11)]),
        ((0, 22, 23, 10, "float64"), [float(10**k) for k in range(23)]),
        ((0, 2, 5, -2, "float32"), [1, nan, -2, nan, 4]),
        ((-1, 1, 3, 0, "float32"), [inf, 1, 0]),
        ((-1, 1, 3, -0.0, "float64"), [-inf, 1, -0.0]),
        ((-1, 1, 3, inf, "float32"), [0, 1, inf]),
        ((-1, 1, 3, nan, "float32"), [nan, 1, nan]),
        ((nan, inf, 3, 1, "float32"), [1, 1, 1]),
        ((-inf, 0, 3, 10, "float32"), [0, 0, 1]),
        ((-1.5e308, 1.5e308, 5, 10, "float64"), [0, 0, 1, inf, inf]),
    ],
    ids=str,
)
def test_values_on_cpu(arguments, expected):
    assert_same(ops.logspace(*arguments), expected, arguments[-1])


@pytest.mark.parametrize("dtype", INTS)
@pytest.mark.parametrize("between", [1, 3, 7])
def test_whole_exponents_are_exact_among_fractional_ones(dtype, between):
    for base in (2, 3, 7, 10, 11.0):
        powers = [int(base) ** k for k in range(64) if int(base) ** k <= np.iinfo(dtype).max]
        last = len(powers) - 1
        assert ops.logspace(0, last, last * between + 1, base, dtype)[::between].tolist() == powers


def test_whole_roots_are_not_truncated_to_the_one_below():
    for root in range(2, 40):
        for degree in (2, 3, 5, 7):
            result = ops.logspace(0, 1, degree + 1, root**degree, np.int64)
            assert result.tolist() == [root**k for k in range(degree + 1)]


@pytest.mark.parametrize(
    "arguments",
    [
        (0, 7, 2, 2, "int8"),
        (7, 0, 1, 2, "int8"),
        (0, 63.0, 2, 2.0, "int64"),
        (0, 64, 2, 2, "uint64"),
        (-1, 1, 3, 0, "int32"),
        (0, nan, 3, 10, "int32"),
        (0, 2, 5, -2, "int32"),
        (0, 2, 3, -2, "uint8"),
    ],
    ids=str,
)
def test_cpu_refuses_an_integer_result_that_does_not_fit(arguments):
    assert_refused(ValueError, "cannot hold", ops.logspace, *arguments)


@pytest.mark.parametrize(
    ("start", "end", "base", "dtype", "limit"),
    [
        (-300, 300, 10, np.float64, 4),
        (-700.1, 700.3, math.e, np.float64, 4),
        (-1e17, 3e17, 1 + 2**-52, np.float64, 4),
        (-44, 38, 10, np.float32, 1),
        (-9999, 9999, 1.008, np.float32, 1),
        (-8e7, 8e7, 1.000001, np.float32, 1),
    ],
)
def test_error_from_the_true_value(start, end, base, dtype, limit):
    result = ops.logspace(start, end, 1000, base, dtype)
    with mpmath.workprec(160):
        for i, got in enumerate(result):
            true = mpmath.power(base, start + (mpmath.mpf(end) - start) * i / 999)
            assert abs(float(got) - true) <= limit * float(np.spacing(dtype(true)))


@pytest.mark.parametrize("arch", CHIPS)
def test_ascend_rounds_its_arguments_to_float32(arch):
    assert_same(ops.logspace(0, 1e9, 2, 1 + 2**-30, arch=arch), [1, 1], np.float32)
    assert_same(ops.logspace(100 + 2**-19, 101 + 2**-19, 2, 2, arch=arch), [2**100, 2**101], "f4")
    assert ops.logspace(100 + 2**-19, 101, 2, 2)[0] > 2.0**100


@pytest.mark.parametrize("arch", CHIPS)
@pytest.mark.parametrize("base", [0, -2, 1e-60, nan])
def test_ascend_wants_a_base_above_zero(arch, base):
    assert_refused(ValueError, "above 0", ops.logspace, 0, 1, 0, base, arch=arch)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0.5, 2.5, 3, 10, "int32"), [3, 31, 316]),
        ((19, 20, 2, 3, "int32"), [3**19, 2**31 - 1]),
        ((4, 5, 2, 10, "int16"), [10000, 32767]),
        ((2, 4, 3, 10, "uint8"), [100, 1000 % 256, 10000 % 256]),
        ((6, 9, 4, 2, "int8"), [64, -128, 0, 0]),
        ((2.5, 3.5, 2, 10, "int8"), [316 - 256, 3162 - 12 * 256]),
        ((30, 60, 2, 10, "uint8"), [0, 0]),
        ((3, 3, 1, 10, "uint8"), [255]),
    ],
    ids=str,
)
def test_ascend_wraps_bytes_and_saturates_wider_integers(arguments, expected):
    assert_same(ops.logspace(*arguments, arch="ascend910b"), expected, arguments[-1])


@pytest.mark.parametrize("arch", CHIPS)
def test_ascend_counts_steps_in_32_bits(arch):
    assert_refused(ValueError, "at most 4294967295", ops.logspace, 0, 1, 2**32, arch=arch)
    assert opgen.plan(ops.logspace, 0, 1, 2**32 - 1, arch=arch).outputs[0].shape == (2**32 - 1,)
