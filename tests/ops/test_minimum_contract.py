"""What minimum promises on each arch, and the names of the archs."""

import numpy as np
import pytest
from contract import ARCHS, ASCEND, COMPARABLE, FLOATS, accepted, assert_refused, assert_same

import opgen
from opgen import ops

NAMES = {
    "cpu": [],
    "ascend910": ["dav_1001"],
    "ascend310p": ["dav_2002"],
    "ascend910b": ["dav_2201", "ascend910_93"],
    "ascend310b": ["dav_3002"],
    "ascend950": ["dav_3510", "ascend910_95"],
}


@pytest.mark.parametrize("arch", ARCHS)
def test_arch_names_in_any_letter_case(arch):
    for name in [arch, *NAMES[arch]]:
        for word in (name, name.upper(), name.title()):
            assert_refused(ValueError, rf"\(arch {arch}\)", ops.minimum, [1, 2], [1] * 3, arch=word)
            with opgen.use_arch(word):
                assert_refused(ValueError, rf"\(arch {arch}\)", ops.minimum, [1, 2], [1] * 3)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("size", [0, 2])
def test_dtypes_of_inputs_and_out(arch, size):
    flags = np.ones(size, bool)
    listed = set(COMPARABLE[arch])
    assert accepted(lambda t: ops.minimum(np.ones(size, t), flags, arch=arch)) == listed
    assert accepted(lambda t: ops.minimum(flags, np.ones(size, t), arch=arch)) == listed
    assert accepted(lambda t: ops.minimum(flags, flags, out=np.ones(size, t), arch=arch)) == listed


def test_the_first_failed_check_wins():
    deep = (1,) * 8 + (2,)
    call = {"x": None, "other": np.ones(3, np.uint16), "out": np.ones(5, bool), "arch": "tpu"}
    assert_refused(TypeError, "x is required", ops.minimum, status=161001, **call)
    for repair, kind, words in [
        ({"x": np.ones(deep, np.float32)}, ValueError, "unknown arch"),
        ({"arch": "ascend910"}, TypeError, "other has dtype uint16"),
        ({"other": np.ones(3, np.int8)}, TypeError, "out has dtype bool"),
        ({"out": np.ones(5, np.float32)}, ValueError, "rank 9"),
        ({"x": np.ones(2, np.float32)}, ValueError, "broadcast"),
        ({"x": np.ones(3, np.float32)}, ValueError, "out has shape"),
    ]:
        call |= repair
        assert_refused(kind, words, ops.minimum, **call)


@pytest.mark.parametrize("arch", ASCEND)
def test_rank_is_at_most_8_on_ascend_only(arch):
    assert ops.minimum(np.ones((1,) * 8), 1, arch=arch).ndim == 8
    assert_refused(ValueError, "rank 9", ops.minimum, 1, np.ones((0,) * 9), arch=arch)
    assert ops.minimum(np.ones((1,) * 32), 1).ndim == 32


def test_out_is_not_broadcast_to():
    assert_refused(ValueError, "out has shape", ops.minimum, np.ones(3), 1, out=np.ones((1, 3)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_wins_and_minus_zero_is_lower(dtype):
    for first, second, expected in [(0.0, -0.0, -0.0), (np.nan, -np.inf, np.nan)]:
        x, other = np.full(19, first, dtype), np.full(19, second, dtype)
        assert_same(ops.minimum(x, other), [expected] * 19, dtype)
        assert_same(ops.minimum(other, x), [expected] * 19, dtype)


@pytest.mark.parametrize("arch", ARCHS)
def test_bool_is_logical_and(arch):
    x, other = np.array([[0], [1]], bool), np.array([0, 1], bool)
    assert_same(ops.minimum(x, other, arch=arch), [[0, 0], [0, 1]], bool)


@pytest.mark.parametrize("arch", ARCHS)
def test_only_ascend950_casts_before_it_compares(arch):
    def into(dtype, x, other):
        return ops.minimum(x, other, out=np.zeros(1, dtype), arch=arch).item()

    early = arch == "ascend950"
    assert into(np.int8, np.int32([200]), np.int32([100])) == (-56 if early else 100)
    assert into(np.uint8, np.int8([-1]), np.int8([5])) == (5 if early else 255)
    assert into(np.int8, np.uint8([200]), np.uint8([100])) == (-56 if early else 100)
    assert into(np.int8, np.int32([200]), np.int16([100])) == 100
    assert into(np.int64, np.int32([200]), np.int32([100])) == 100


@pytest.mark.parametrize("arch", ARCHS)
def test_only_ascend950_lets_a_0d_operand_yield(arch):
    expected = ([-56], np.int8) if arch == "ascend950" else ([100], np.int32)
    assert_same(ops.minimum(np.int8([100]), np.array(200, np.int32), arch=arch), *expected)


def test_a_scalar_that_does_not_fit_is_refused():
    assert_refused(ValueError, "300", ops.minimum, np.uint8([10, 200]), 300, arch="ascend950")
    assert_refused(ValueError, "-1", ops.minimum, np.uint8([10, 200]), -1)


def test_overlapping_out_sees_the_inputs_as_they_were():
    x = np.array([1, 5, 6, 7])
    ops.minimum(x[:-1], x[1:], out=x[1:])
    assert x.tolist() == [1, 1, 5, 6]


def test_awkward_layouts_read_as_clean_copies():
    record = np.array([(0, 1), (0, 5), (0, 3)], [("tag", "u1"), ("value", "f4")])
    for x in (record["value"], np.array([1, 5, 3], ">f4"), np.float32([3, 5, 1])[::-1]):
        assert_same(ops.minimum(x, 4), [1, 4, 3], np.float32)
