"""Integers reach an op as they are. Expected values are worked out in Python's exact numbers."""

import itertools
import math
import operator
import random
from fractions import Fraction

import numpy as np
import pytest
from contract import assert_refused, assert_same, bfloat16

from opgen import ops
from opgen.conformance import conform
from opgen.dtypes import from_numpy
from opgen.testing.rounding import round_to

EDGES = [0, 1, 3, 257, 2049, 70001, 2**24 + 1, 1700000001, 2**53 + 1, 2**62 + 3, 2**63 - 1]
FLOATS = [np.float16, bfloat16, np.float32, np.float64]
INTEGERS = [np.int16, np.int32, np.uint32, np.int64, np.uint64]
ARITHMETIC = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "remainder": operator.mod,
    "floor": operator.floordiv,
    "trunc": lambda a, b: math.trunc(a / b),
    "less": operator.lt,
    "equal": operator.eq,
    "minimum": min,
    "maximum": max,
}


def call(name, *operands):
    is_mode = name in ("floor", "trunc")
    return ops.divide(*operands, name) if is_mode else getattr(ops, name)(*operands)


def integers(dtype):
    info, draw = np.iinfo(dtype), random.Random(0)
    values = [*EDGES, 2**64 - 1, *(draw.getrandbits(bits) for bits in range(8, 65, 8))]
    return np.array(
        [v * s for v in values for s in (1, -1) if info.min <= v * s <= info.max], dtype
    )


def floats(dtype):
    with np.errstate(over="ignore"):
        values = np.array([*map(float, EDGES), 1e-30, 1e-7, 0.1, 2.5, 1e30, 1e300]).astype(dtype)
    values = values[np.isfinite(values.astype(np.float64))]
    return np.concatenate([values, -values])


def exactly(array):
    plain = array if array.dtype.kind in "iu" else array.astype(np.float64)
    return [Fraction(value) for value in plain.tolist()]


def assert_rounded_once(name, first, second, got):
    pairs = list(itertools.product(first, second))
    kept = [b != 0 or name in ("add", "less", "equal") for _, b in pairs]
    true = [ARITHMETIC[name](*pair) for pair in itertools.compress(pairs, kept)]
    expected = round_to(np.array([Fraction(v) for v in true], object), from_numpy(got.dtype))
    wrong = np.flatnonzero(got.reshape(-1)[kept] != expected)
    assert not wrong.size, (name, list(itertools.compress(pairs, kept))[wrong[0]])


@pytest.mark.parametrize("name", ARITHMETIC)
def test_integer_arrays_meet_float_arrays(name):
    for whole, real in itertools.product(map(integers, INTEGERS), map(floats, FLOATS)):
        for first, second in ((whole, real), (real, whole)):
            got = call(name, first[:, None], second)
            assert got.dtype == (bool if name in ("less", "equal") else real.dtype)
            assert_rounded_once(name, exactly(first), exactly(second), got)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_python_integers_meet_float_arrays_in_any_order_of_calls(name):
    numbers = [*EDGES, -65536, 2**16, 2**30, 2**64 - 1, -(2**53) - 1]
    for real in map(floats, FLOATS):
        got = np.stack([call(name, real, number) for number in [*numbers, *numbers[::-1]]], 1)
        assert_rounded_once(name, exactly(real), [*numbers, *numbers[::-1]], got)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_python_floats_meet_integer_arrays(name):
    numbers = [0.5, 1700000050.0, 0.1, 3.0, 1.00000001, 2.0**53, 1e-30]
    for whole in map(integers, [np.uint8, *INTEGERS]):
        got = np.stack([call(name, whole, number) for number in numbers], 1)
        assert got.dtype in (bool, np.float32)
        assert_rounded_once(name, exactly(whole), list(map(Fraction, numbers)), got)


@pytest.mark.parametrize("name", ["less", "equal"])
def test_any_two_integers_are_compared(name):
    arrays = list(map(integers, [np.int8, np.uint8, *INTEGERS]))
    for first, second in itertools.product(arrays, repeat=2):
        got = call(name, first[:, None], second)
        assert_rounded_once(name, exactly(first), exactly(second), got)
    numbers = [5, 256, -1, 6, 2**31, 2**63, 2**64, -(2**63) - 1, 3**100, 10**400, 7]
    for first in [*arrays, np.array([True, False]).view(np.uint8)]:
        got = np.stack([call(name, first, number) for number in numbers], 1)
        assert_rounded_once(name, exactly(first), numbers, got)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint64])
def test_quotients_of_integers(dtype):
    x = integers(dtype)
    assert_rounded_once("divide", exactly(x), exactly(x), ops.divide(x[:, None], x))


def test_a_bound_may_lie_beyond_the_dtype():
    x = np.int8([-100, 9])
    for low, high, expected in [
        (-500, 500, x),
        (0, 5, [0, 5]),
        (-(2**70), 2**70, x),
        (-129, 3, [-100, 3]),
    ]:
        assert_same(ops.clip(x, low, high), expected, np.int8)
    assert_same(ops.maximum(np.uint64([0, 2**64 - 1]), -1), [0, 2**64 - 1], np.uint64)
    assert_same(ops.minimum(2**63, np.int64([2**63 - 1])), [2**63 - 1], np.int64)
    assert_refused(ValueError, "int8 cannot hold", ops.clip, x, 500, 600)
    assert_refused(ValueError, "cannot hold", ops.minimum, 2**70, 2**71)


@pytest.mark.parametrize("dtype", FLOATS)
def test_an_exponent_keeps_its_parity(dtype):
    x = np.array([-1], dtype)
    for exponent in (257, 2049, 2**24 + 1, 2**53 + 1, -(2**62) - 1, 2**64 - 1):
        assert_same(ops.pow(x, exponent), [-1], dtype)
        assert_same(ops.pow(x, exponent - 1), [1], dtype)
        assert_same(ops.pow(x, np.array([exponent])), [-1], dtype)
    assert_refused(ValueError, "only 64 can be kept exact", ops.pow, x, 3**100)


def test_an_integer_attr_is_exact():
    for alpha, expected in [(3, 3 - 2**24), (2**24 + 1, 1), (2**24 + 3, 3), (4, 4 - 2**24)]:
        assert_same(ops.add(np.float32([-(2**24)]), np.float32([1]), alpha), [expected], np.float32)
    assert_same(ops.subtract(np.float64([2**60]), 1.0, 2**60 + 1), [-1], np.float64)


@pytest.mark.parametrize(
    ("dtype", "start"),
    [(np.int32, 1700000000), (np.int64, 1700000000), (np.int64, -(2**62)), (np.uint64, 2**64 - 9)],
)
def test_rows_far_from_zero(dtype, start):
    x = np.array([start + 1, start + 2, start + 3], dtype)
    assert ops.var_mean(x) == (1, np.float32(start + 2))
    assert_same(ops.layer_norm(x, eps=1 / 3), [-1, 0, 1], np.float32)
    assert_same(ops.layer_norm(x, np.ones(3, np.float16), eps=1 / 3), [-1, 0, 1], np.float16)
    shares = np.exp([-2, -1, 0]) / np.exp([-2, -1, 0]).sum()
    np.testing.assert_allclose(ops.softmax(x), shares, rtol=2**-23)
    np.testing.assert_allclose(ops.log_softmax(x), np.log(shares), rtol=2**-23)


def test_sums_of_integers_cancel_exactly():
    assert ops.mean(np.int64([2**62 + 1, -(2**62)])) == 0.5
    x, residual = np.int64([2**62 + 3, 2**62 + 3]), np.int64([-(2**62), -(2**62)])
    assert_same(ops.add_rms_norm(x, residual, eps=0).total, [3, 3], np.float32)
    assert_same(ops.rms_norm(np.int32([100000]), np.float16([2])), [2], np.float16)


def test_python_numbers_alone_are_float64():
    assert_same(ops.exp(100.0), 2.6881171418161356e43, np.float64)
    assert_same(ops.exp(100), 2.6881171418161356e43, np.float64)
    assert_same(ops.add(0.1, 0.2), 0.1 + 0.2, np.float64)
    assert_same(ops.divide(1, 3), 1 / 3, np.float64)
    assert ops.less(1.0, 1.00000001) and ops.logical_and(np.int8(1), 1e-60)


def test_other_dtypes_and_rules_stay():
    assert ops.where(np.array([True]), 1.0, 2.0).dtype == np.float32
    assert ops.minimum(1.0, 2.0, arch="ascend950").dtype == np.float32
    assert ops.equal(np.float16([0.1]), 0.1) and ops.equal(np.float32([0.1]), 0.1)


def test_an_op_without_exact_kernels_refuses_what_it_would_round():
    x = np.float32([1])
    assert_same(ops.quantize_linear(x, 1), [1], np.int8)
    assert_refused(ValueError, "pass a float", ops.quantize_linear, x, 2**24 + 1)
    assert_refused(ValueError, "pass a float", ops.quantize_linear, x, 1, 2**30 + 1)
    assert_refused(ValueError, "pass a float", ops.dequantize_linear, np.int8([3]), 2**24 + 1)


def test_integers_that_cannot_be_kept_are_refused():
    assert_refused(TypeError, "list with integers", ops.sort, [2**63 + 1, 2**63, -1])
    assert_refused(TypeError, "list with integers", ops.abs, [[1700000000000000001, 0.5]])
    assert_same(ops.abs([2**60, -0.5, 1e300]), [2**60, 0.5, 1e300], np.float64)
    assert_refused(ValueError, "pass a float", ops.log, 10**400)
    assert_refused(ValueError, "pass a float", ops.equal, 3**200 + 1, 3**200)
    assert_refused(ValueError, "negative base", ops.logspace, 2**53 + 1, 2**53 + 3, 3, -1)


ROUNDING_FIRST = {
    "less": lambda x, other: x.astype(np.float64) < other.astype(np.float64),
    "equal": lambda x, other: x.astype(np.float64) == other.astype(np.float64),
    "mean": lambda x, axis, keepdims: ops.mean(x.astype(np.float32), axis, keepdims),
}


@pytest.mark.parametrize("name", ROUNDING_FIRST)
def test_a_kernel_that_rounds_integers_first_fails(name):
    def kernel(*arguments):
        if all(np.asarray(own).dtype == np.int64 for own in arguments[:2]) and name != "mean":
            return getattr(ops, name)(*arguments)
        return ROUNDING_FIRST[name](*arguments)

    report = conform(name, kernel, case="cpu-int64-integers", isolate=False)
    kinds = {kind for failure in report.failures for kind in failure.kinds}
    assert report.failed and kinds <= {"wrong value", "off by one", "accuracy", "rounding"}
