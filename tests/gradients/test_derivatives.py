"""What a spec can say about its gradient, against values worked out by hand."""

import functools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opgen
from opgen.errors import SpecError


@functools.cache
def backward(name):
    return opgen.load(Path(__file__).parent / "specs" / f"{name}.yaml").backward


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("output", "x", "slopes"),
    [
        (0, [0, -2, 4], [3, 3, 0.25]),
        (1, [2.5, -7], [2.5, -7]),
        (2, [0.3, 2.5], [2, 2]),
        (3, [2, -1], [12, 3]),
        (4, [0, 20, 200, -200], [0 + 0 + 4 + 4 + 4, 1 + 2 + 4 + 8, 1 + 2 + 8, -1]),
        (5, [20, -20], [4 * np.exp(-40.0)] * 2),
    ],
)
def test_slopes(output, x, slopes):
    seeds = [np.full(len(x), number == output, np.float32) for number in range(6)]
    assert_allclose(backward("steered")(*seeds, floats(*x)), slopes, rtol=3e-7)


def test_a_scan_whose_own_values_are_needed():
    # The states are 2a + 1 = 7, and 7b + 1 = 36.
    found = backward("running")(np.ones(2), np.array([3.0, 5]))
    assert_array_equal(found, [2 * 7 * 2 + 2 * 36 * 5 * 2, 2 * 36 * 7])


def test_blocks_with_a_short_one_and_a_broadcast_input():
    x = floats([1, 3, 3, 0, 5, 7], [0, 0, 0, 2, 1, 1])
    found = backward("blocks")(np.ones_like(x), floats([10, 20], [30, 40]), x, floats([2], [1]))
    assert_array_equal(found.grad_x, [[2, 3, 3, 2, 2, 18], [1, 1, 1, 27, 20, 20]])
    assert_array_equal(found.grad_gain, [[-7], [-6]])


def test_called_ops_bring_their_own_backward():
    logits, gain = np.log(floats([1, 4, 3], [5, 1, 2])), floats(1, 1, 1)
    found = backward("routed")(floats([64, 0], [0, 64]), logits, gain, 2)
    of_product = floats([-4, 16, -12], [-10, -2, 12])
    assert_allclose(found.grad_logits, -of_product, rtol=1e-6)
    assert_allclose(found.grad_gain, (of_product * logits).sum(0), rtol=1e-6)


def test_a_kernel_is_called_for_the_results_that_its_backward_reads():
    assert_array_equal(backward("squared")(floats(1, 2), floats(3, 5)), [6, 20])
    assert_array_equal(backward("fourth")(floats(1, 2), floats(3, 5)), [108, 1000])


def test_a_reduction_for_each_group():
    found = backward("grouped")(floats(1, 0, 0, 1, 1), floats(1, 2, 3, 4, 5), 2)
    assert_array_equal(found, [3 + 1, 1, 4, 7 + 4, 5 + 5])


UNARY = "inputs: {x: float32}\noutputs: {y: float32}\ngrad: [x]\n"
HELPER = "cython: |\n  cdef float32 up(float32 v) noexcept nogil:\n      return v + 1\n"
ARRAYS = 'inputs: {x: "float32[n]"}\noutputs: {y: "float32[n]"}\ngrad: [x]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (UNARY + HELPER + "body: y = up(x)", "up is inline Cython"),
        (UNARY + "kernel: pass", "`kernel` is inline Cython"),
        (UNARY + "body: y = bitcast(bitcast(x, int32) + 1, float32)", "from another's bits"),
        (UNARY + "body: y = x\nbackward: other = grad_y", "'grad_x' is never assigned"),
        (UNARY + "define: {f(v): v, f_backward(g): g}\nbody: y = f(x)", "f_backward must take"),
        (UNARY.replace("y: float32", "y: bool") + "body: y = x > 0", "no output is a float"),
        (
            ARRAYS + "body: |\n  for i in range(n):\n    y[0] = x[i]\n    y[i] += x[i]",
            "both `=` and `+=`",
        ),
    ],
)
def test_what_has_no_derivative_is_refused(text, cause, compiled):
    with pytest.raises(SpecError) as raised:
        compiled(text)
    assert cause in str(raised.value)
