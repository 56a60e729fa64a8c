"""usually() spares passes, and never changes a result."""

from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen.runtime import settings


@pytest.fixture(scope="module")
def shortcuts(private_cache):
    return opgen.load(Path(__file__).parent / "shortcuts.yaml")


def by_numpy(x):
    x = x.astype(np.float64)
    lowest = x.min(-1, keepdims=True)
    lifted = x - np.minimum(lowest, 0)
    peak = lifted.max(-1, keepdims=True)
    gain = np.where(lowest >= 0, 1, lifted.sum(-1, keepdims=True))
    y = np.exp2(lifted - np.where(peak < 100, 0, peak)) * gain
    return y.astype(np.float32), (x < 0).sum(-1), peak[:, 0] * (2**24 + 1)


@pytest.mark.parametrize("shape", [(1, 1), (70, 5), (45, 64), (300, 97), (3, 20_000), (1, 300_001)])
@pytest.mark.parametrize("unusual", [(), (-3,), (110,), (-3, 110)])
@pytest.mark.parametrize("threads", [1, 3])
def test_rows_that_break_a_condition_take_the_full_route(shortcuts, shape, unusual, threads):
    generator = np.random.default_rng(0)
    x = generator.integers(0, 7, shape).astype(np.float32)
    for value in unusual:
        x[generator.integers(shape[0]), generator.integers(shape[1])] = value
    y, counts, wide = by_numpy(x)
    in_place = x.copy()
    with settings.using_threads(threads):
        inner, outer = shortcuts(x), shortcuts(x.T.copy(), axis=0)
        shortcuts(in_place, out=(in_place, np.empty_like(counts), np.empty_like(wide)))
    for found in (inner.y, outer.y.T, in_place):
        np.testing.assert_array_equal(found, y, strict=True)
    for found in (inner, outer):
        np.testing.assert_array_equal(found.count_or_zero, counts, strict=True)
        np.testing.assert_array_equal(found.wide, wide, strict=True)


def kernel_of(compiled, body):
    head = "inputs: {x: float32}\nattrs: {a: float}\noutputs: {y: float32}\naxis: -1\n"
    return compiled(f"{head}body: {body}").files["kernels/op.pyx"]


def test_the_shortcut_leaves_out_the_other_arm(compiled):
    kernel = kernel_of(compiled, "y = x if usually(reduce_sum(x) > 0) else tanh(x)")
    full, _, usual = kernel.partition("cdef void run2_usual")
    assert "og_tanh_float32(in_x" in full
    assert usual
    assert "og_tanh_float32(" not in usual


def test_a_condition_on_attrs_alone_needs_no_shortcut(compiled):
    assert "usual_" not in kernel_of(compiled, "y = x if usually(a > 0) else x * reduce_sum(x)")


def test_a_condition_that_varies_along_the_row_is_refused(compiled):
    with pytest.raises(opgen.SpecError, match="one condition for the whole row"):
        kernel_of(compiled, "y = x if usually(x > 0) else -x")
