"""What logical_and promises."""

import itertools

import numpy as np
import pytest
from contract import ASCEND, COMPARABLE, accepted, assert_refused, assert_same

from opgen import ops


def test_dtypes():
    assert accepted(lambda t: ops.logical_and(np.ones(1, t), True)) == set(COMPARABLE["cpu"])


def test_any_two_dtypes_go_together():
    for first, second in itertools.product(COMPARABLE["cpu"], repeat=2):
        result = ops.logical_and(np.array([[0], [2]], first), np.array([0, 1], second))
        assert_same(result, [[0, 0], [0, 1]], bool)


def test_non_zero_is_true_whatever_the_other_dtype():
    x = np.float64([5e-324, 0.5, np.nan, -0.0])
    assert_same(ops.logical_and(x, np.float16(1)), [1, 1, 1, 0], bool)
    assert_same(ops.logical_and(np.uint64([2**63, 256]), np.int8(-1)), [1, 1], bool)


@pytest.mark.parametrize("arch", ASCEND)
def test_ascend_archs_take_fewer_dtypes(arch):
    assert_refused(TypeError, "uint16", ops.logical_and, np.uint16([1]), True, arch=arch)
