"""What every op does with its arguments, shown on a few of them."""

import itertools
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import opgen
from opgen import ops

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
DTYPES = ["int8", "int16", "int64", "float16", "float32", "float64"]


@st.composite
def laid_out(draw, shape, dtype, broadcasts=True):
    """An array of small whole numbers, with its axes in any order, step and direction."""
    if broadcasts:
        shape = [size if draw(st.integers(0, 4)) else 1 for size in shape]
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2])) for _ in shape]
    dtype = np.dtype(dtype).newbyteorder(draw(st.sampled_from("===>")))
    whole = [shape[axis] * abs(steps[axis]) for axis in order]
    offset = draw(st.sampled_from([0, 0, 0, 1]))
    memory = np.zeros(int(np.prod(whole)) * dtype.itemsize + offset, np.uint8)
    array = memory[offset:].view(dtype).reshape(whole).transpose(np.argsort(order).tolist())
    array = array[(*(slice(None, None, step) for step in steps), ...)]
    array[...] = np.random.default_rng(draw(st.integers(0, 99))).integers(-9, 9, array.shape)
    return array


sizes = st.sampled_from([0, 1, 2, 3, 16, 31, 32, 33, 65, 100, 128, 257, 1030, 9000])
shapes = st.lists(sizes, max_size=4).filter(lambda shape: np.prod([s or 1 for s in shape]) < 4e5)


@seeded
@given(st.data(), shapes)
def test_a_map_takes_any_layouts_and_dtypes(data, shape):
    x, other = (data.draw(laid_out(shape, data.draw(st.sampled_from(DTYPES)))) for _ in "xy")
    expected = np.minimum(x.astype(float), other.astype(float))
    assert np.array_equal(ops.minimum(x, other), expected)
    out = data.draw(laid_out(expected.shape, data.draw(st.sampled_from(DTYPES[3:])), False))
    assert ops.minimum(x, other, out=out) is out
    assert np.array_equal(out, expected)


@seeded
@given(st.data(), shapes)
def test_a_reduction_takes_any_layout_and_axes(data, shape):
    x = data.draw(laid_out(shape, data.draw(st.sampled_from(["int16", "float32", "float64"]))))
    axes = tuple(axis for axis in range(x.ndim) if data.draw(st.booleans()))
    expected = x.astype(float).sum(axes)
    assert np.array_equal(ops.sum(x, axes), expected)
    out = data.draw(laid_out(expected.shape, "float64", False))
    assert np.array_equal(ops.sum(x, axes, out=out), expected)


@seeded
@given(st.data(), shapes.filter(len), st.integers(1, 3))
def test_layout_and_threads_never_change_a_bit(data, shape, threads):
    x = data.draw(laid_out(shape, "float32", False))
    x[...] = np.random.default_rng(0).standard_normal(shape) * np.exp(x)
    axis = data.draw(st.integers(0, x.ndim - 1))
    calls = [ops.sum, ops.softmax, ops.cumsum, ops.logsumexp, lambda *a: ops.var_mean(*a)[0]]
    for call, dtype in itertools.product(calls, ["float32", "float64"]):
        own = x if dtype == "float32" else x.astype(dtype)
        clean = np.ascontiguousarray(np.moveaxis(own, axis, -1), dtype)
        with opgen.runtime.settings.using_threads(1):
            expected = call(clean, -1)
        with opgen.runtime.settings.using_threads(threads):
            got = call(own, axis)
        got = np.moveaxis(got, axis, -1) if got.ndim == x.ndim else got
        assert got.tobytes() == expected.tobytes()


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_fresh_result_keeps_the_memory_order(order):
    x = np.zeros((3, 4, 5), np.float32).transpose(order)
    for other in (x, np.float32(1), x[0], np.ascontiguousarray(x)):
        assert ops.minimum(x, other).strides == np.minimum(x, other).strides


@pytest.mark.parametrize("size", [5, 100, 300_000])
@pytest.mark.parametrize("view", [np.s_[1:], np.s_[:-1], np.s_[:0:-1]])
def test_overlap_is_as_if_the_inputs_were_copied(size, view):
    x = np.random.default_rng(0).random(size)
    expected = np.minimum(x[:-1], x[1:])
    assert np.array_equal(ops.minimum(x[:-1], x[1:], out=x[view]), expected)


def test_a_plan_for_separate_arrays_is_not_used_for_overlapping_ones():
    x = np.arange(100.0)[::-1].copy()
    ops.minimum(x[:-1], 1000.0, out=np.empty(99))
    expected = x[:-1].copy()
    assert np.array_equal(ops.minimum(x[:-1], 1000.0, out=x[1:]), expected)


def test_a_row_of_out_may_be_a_broadcast_input():
    x = np.random.default_rng(0).random((300, 200))
    expected = x[0] - x
    assert np.array_equal(ops.subtract(x[0], x, out=x), expected)


@pytest.mark.parametrize(
    ("out", "error", "cause"),
    [
        (np.broadcast_to(np.zeros(4), (4,)), ValueError, "read-only"),
        (as_strided(np.zeros(4), (4,), (0,)), ValueError, "overlaps itself"),
        (as_strided(np.zeros(4), (4,), (4,)), ValueError, "overlaps itself"),
        (np.zeros(5), ValueError, "shape"),
        (np.zeros(4, np.int32), TypeError, "float"),
        (np.zeros(4, complex), TypeError, "complex128"),
        (np.ma.zeros(4), TypeError, "masked"),
        ([0.0] * 4, TypeError, "list"),
    ],
)
def test_a_bad_out_is_refused_and_left_alone(out, error, cause):
    ops.minimum(np.ones(4), np.ones(4), out=np.zeros(4))
    with pytest.raises(error, match=cause) as caught:
        ops.minimum(np.ones(4), np.ones(4), out=out)
    assert isinstance(caught.value, opgen.OpError) and caught.value.status == 161002
    assert not np.any(out)


@pytest.mark.parametrize("axis", [True, (True,), np.True_])
def test_a_flag_is_no_axis_even_after_a_call_with_the_equal_integer(axis):
    for known in (1, (1,), np.int64(1)) * 3:
        ops.sum(np.ones((2, 3)), known)
    with pytest.raises(TypeError, match="sum: axis"):
        ops.sum(np.ones((2, 3)), axis)


def test_interleaved_axes_that_miss_each_other_are_no_overlap():
    out = as_strided(np.zeros(16), (2, 3), (24, 16))
    assert np.array_equal(ops.minimum(np.arange(6.0).reshape(2, 3), 9, out=out).ravel(), range(6))


def test_outs_may_not_overlap_one_another():
    x, memory = np.ones(4, np.float32), np.zeros(4, np.float32)
    with pytest.raises(ValueError, match="one another"):
        ops.frexp(x, out=(memory, memory.view(np.int32)))


@pytest.mark.parametrize("value", [np.ma.ones(3), "text", [[1], [1, 2]], 1j, np.ones(2, object)])
def test_what_is_no_real_array_is_refused(value):
    with pytest.raises(opgen.OpError, match="minimum: x"):
        ops.minimum(value, np.ones(3))


def test_lists_scalars_and_subclasses_are_taken(tmp_path):
    assert ops.minimum([1, 5], (3, 2)).tolist() == [1, 2]
    result = ops.minimum(np.float32(2), 1)
    assert type(result) is np.ndarray and result.shape == () and result.dtype == np.float32
    mapped = np.memmap(tmp_path / "x", np.float32, "w+", shape=(3,))
    assert ops.minimum(mapped, -1, out=mapped) is mapped and mapped.tolist() == [-1] * 3


def test_a_field_of_a_packed_record():
    records = np.zeros(70, [("tag", "u1"), ("value", "f4")])
    records["value"] = np.arange(70)
    ops.minimum(records["value"], 40, out=records["value"])
    assert records["value"].tolist() == [min(i, 40) for i in range(70)]
    assert not records["tag"].any()


def test_scalars_are_read_anew_at_each_call():
    small, wide = np.uint8([10, 200]), np.float32([1, 2])
    assert [ops.minimum(small, limit).tolist() for limit in (5, 100)] == [[5, 5], [10, 100]]
    assert ops.minimum(small, 300).tolist() == [10, 200]
    with pytest.raises(ValueError, match="-3"):
        ops.minimum(small, -3)
    for value in (1, 2, True, False, 2.5, 3.5, np.float32(4), 2**64, 10**30):
        assert ops.softplus(wide, value or 1)[0] == ops.softplus(wide, float(value or 1))[0]
        assert ops.multiply(wide, value)[0] == np.float32(value)
        assert ops.full(1, value)[0] == np.float32(value)
    assert ops.full(1, 3.0, np.int8)[0] == 3
    with pytest.raises(ValueError, match="300"):
        ops.full(1, 300.0, np.int8)


def test_a_python_scalar_goes_straight_to_the_compute_type():
    # float16 holds 0.001 as 0.0010004, and 1e5 not at all. Its values near 100 are 1/16 apart.
    assert ops.multiply(np.float16([0.001] * 70), 1e5).tolist() == [100.0625] * 70
    assert ops.equal(np.float16([0.1]), 0.1).tolist() == [True]


@pytest.mark.parametrize(
    "call",
    [
        lambda x, out: ops.minimum(x.T, x.astype(np.int8, copy=False)[:1], out=out.T),
        lambda x, out: ops.softmax(x.ravel(), out=out.ravel()),
        lambda x, out: ops.softmax(x, 0, out=out),
        lambda x, out: ops.sum(x.T),
    ],
)
def test_scratch_stays_small(call, monkeypatch):
    x, out = np.ones((4096, 4096), ml_dtypes.bfloat16), np.empty((4096, 4096), np.float32)
    planned = []
    for name in ("minimum", "softmax", "sum"):
        op = getattr(ops, name)
        monkeypatch.setattr(
            ops, name, lambda *a, op=op, **k: planned.append(opgen.plan(op, *a, **k))
        )
    with opgen.runtime.settings.using_threads(2):
        call(x, out)
        assert planned[0].workspace_size < 4 << 20
        tracemalloc.start()
        planned[0].run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1 << 20


def test_results_from_the_pool_are_ordinary_arrays():
    opgen.release_memory()
    x = np.arange(1 << 20, dtype=np.float32)
    first, second = ops.minimum(x, 7), ops.minimum(x, 9)
    assert first.flags.owndata and not np.shares_memory(first, second)
    first.resize(1 << 21, refcheck=False)
    assert first[8] == 7 and first[-1] == 0
    del first, second
    assert opgen.release_memory() >= 3 * x.nbytes
    assert opgen.release_memory() == 0
