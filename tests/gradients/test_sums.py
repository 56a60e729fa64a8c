"""The gradient of a broadcast input: its accuracy, its bits and its memory."""

import math
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opgen
from opgen import ops


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(math.prod(shape)).normal(size=shape).astype(dtype)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float32, np.float64])
def test_a_long_sum_that_cancels_is_rounded_once(dtype):
    grad = np.ones((70_002, 3), dtype)
    grad[0], grad[-1] = 2.0**30, -(2.0**30)
    wanted = np.full(3, 70_000).astype(dtype)
    assert_array_equal(ops.add_backward(grad, grad, grad[1]).grad_other, wanted)
    assert_array_equal(ops.layer_norm_backward(grad, grad, None, grad[1]).grad_bias, wanted)
    assert_array_equal(ops.embedding_backward(grad, grad[:1], np.zeros(70_002, int)), [wanted])


@pytest.mark.parametrize("shapes", [((4, 5), (5,)), ((5,), (4, 5)), ((4, 1), (5,)), ((4, 5), ())])
def test_either_input_may_be_the_broadcast_one(shapes):
    x, other = (
        np.full(shape, value, np.float32) for shape, value in zip(shapes, (2, 3), strict=True)
    )
    for _ in range(2):
        found = ops.multiply_backward(np.ones((4, 5), np.float32), x, other)
        assert_array_equal(found.grad_x, np.full_like(x, 60 / x.size), strict=True)
        assert_array_equal(found.grad_other, np.full_like(other, 40 / other.size), strict=True)


def calls(rows, width):
    x, grad = normal(rows, width, dtype=np.float64), normal(width, rows, dtype=np.float64).T
    ids = np.arange(rows) % 7
    return [
        lambda: ops.rms_norm_backward(grad, x, x[0]),
        lambda: ops.layer_norm_backward(grad, x, x[0], x[1]),
        lambda: ops.multiply_backward(grad, x, x[0, 0]),
        lambda: [ops.embedding_backward(grad, x[:7], ids)],
    ]


@pytest.mark.parametrize("shape", [(20_000, 9), (300, 700)])
def test_the_bits_do_not_depend_on_the_threads(shape):
    before, found = opgen.get_num_threads(), []
    try:
        for threads in (1, 2, 7):
            opgen.set_num_threads(threads)
            found.append([own.tobytes() for call in calls(*shape) for own in call()])
    finally:
        opgen.set_num_threads(before)
    assert found[0] == found[1] == found[2]


def test_no_array_of_terms_is_made():
    column, row = normal(3000, 1), normal(3000)
    grad = np.broadcast_to(np.float32(1), (3000, 3000))
    ops.multiply_backward(grad, column, row)
    tracemalloc.start()
    try:
        ops.multiply_backward(grad, column, row)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < grad.size / 10
