"""What unique2 promises on each arch."""

import inspect

import numpy as np
import pytest
from contract import ARCHS, ASCEND, COMPARABLE, FLOATS, accepted, assert_refused, assert_same

from opgen import ops

X = np.int32([[7, 2], [7, 9]])
INVERSE, COUNTS = [[1, 0], [1, 2]], [1, 2, 1]
nan = np.nan


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("size", [0, 2])
def test_dtypes(arch, size):
    found = accepted(lambda t: ops.unique2(np.ones(size, t), arch=arch))
    assert found == {*COMPARABLE[arch], "uint16", "uint32", "uint64"}


def test_signature():
    names = ["x", "sorted", "return_inverse", "return_counts", "equal_nan", "arch"]
    assert list(inspect.signature(ops.unique2).parameters) == names
    assert ops.unique2(X)._fields == ("values", "inverse", "counts")


def test_the_first_failed_check_wins():
    assert_refused(TypeError, "x is required", ops.unique2, None, arch="tpu", status=161001)
    assert_refused(ValueError, "unknown arch", ops.unique2, np.complex64([1]), arch="tpu")


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    ("asked", "on_cpu", "on_ascend"),
    [
        ((True, True), (INVERSE, COUNTS), (INVERSE, COUNTS)),
        ((False, True), ([], COUNTS), (INVERSE, COUNTS)),
        ((True, False), (INVERSE, []), (INVERSE, [0])),
        ((False, False), ([], []), ([0], [0])),
    ],
    ids=["both", "counts", "inverse", "neither"],
)
def test_what_stands_for_an_output_not_asked_for(arch, asked, on_cpu, on_ascend):
    values, *others = ops.unique2(X, True, *asked, arch=arch)
    assert_same(values, [2, 7, 9], np.int32)
    for result, expected in zip(others, on_cpu if arch == "cpu" else on_ascend, strict=True):
        assert_same(result, expected, np.int64)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("dtype", ["float16", "float64", "int8"])
@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("counts", [False, True])
def test_empty_input(arch, dtype, inverse, counts):
    result = ops.unique2(np.ones((2, 0), dtype), True, inverse, counts, arch=arch)
    assert_same(result.values, [], "float32" if arch in ASCEND and dtype == "float16" else dtype)
    assert_same(result.inverse, [[], []] if inverse and arch == "cpu" else [], np.int64)
    assert_same(result.counts, [], np.int64)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("rank", [0, 8, 9, 12])
def test_ranks(arch, rank):
    if arch in ASCEND and rank > 8:
        for size in (0, 1):
            x = np.ones((size,) * rank)
            assert_refused(ValueError, f"rank {rank}", ops.unique2, x, arch=arch)
        return
    result = ops.unique2(np.full((1,) * rank, 5.0), return_inverse=True, arch=arch)
    assert_same(result.values, [5], np.float64)
    assert_same(result.inverse, np.zeros((1,) * rank), np.int64)


@pytest.mark.parametrize("dtype", FLOATS)
def test_zeros_merge_and_nans_come_last(dtype):
    x = np.array([nan, -0.0, 3, -nan, 0.0, -1], dtype)
    for equal_nan, values, inverse, counts in [
        (False, [-1, 0, 3, nan, nan], [3, 1, 2, 4, 1, 0], [1, 2, 1, 1, 1]),
        (True, [-1, 0, 3, nan], [3, 1, 2, 3, 1, 0], [1, 2, 1, 2]),
    ]:
        result = ops.unique2(x, True, True, True, equal_nan)
        assert_same(result.values, values, dtype)
        assert (result.inverse.tolist(), result.counts.tolist()) == (inverse, counts)
    assert_same(ops.unique2(np.array([-0.0], dtype)).values, [0.0], dtype)
    merged = ops.unique2(np.array([3, nan, 1, nan], dtype), equal_nan=True)
    assert_same(merged.values, [1, 3, nan], dtype)


def test_unsorted_is_repeatable_and_rebuilds_x():
    x = np.random.default_rng(0).integers(-50, 50, (20, 30)) * 10**15
    values, inverse, counts = ops.unique2(x, False, True, True)
    assert np.array_equal(values[inverse], x)
    assert dict(zip(values, counts, strict=True)) == {v: (x == v).sum() for v in set(x.flat)}
    assert_same(ops.unique2(x, False).values, values, np.int64)


def test_keys_that_differ_only_in_their_high_bits():
    order = np.random.default_rng(0).permutation(200_000)
    values, inverse, _ = ops.unique2(order << 32, return_inverse=True)
    assert_same(values, np.arange(200_000) << 32, np.int64)
    assert_same(inverse, order, np.int64)
