"""What the runtime does around the loops of an indexed body."""

import tracemalloc

import numpy as np
import pytest

import opgen
from opgen import ops

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)
IDS = np.array([[3, 0], [1, 3]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_out_is_written_whole_or_not_at_all(laid, dtype):
    out = laid(np.zeros((2, 2, 3), dtype))
    assert ops.embedding(laid(TABLE), laid(IDS), out=out) is out
    with pytest.raises(opgen.OpIndexError, match=r"subscript 4 is outside axis 0 \(v\) of table"):
        ops.embedding(laid(-TABLE), laid(np.array([[0, 1], [2, 4]])), out=out)
    np.testing.assert_array_equal(out, TABLE[IDS])


def test_an_updated_input_is_written_whole_or_not_at_all(laid):
    cache = laid(TABLE)
    assert ops.cache_update(cache, -TABLE[:2], np.array([2, -1])) is cache
    with pytest.raises(IndexError, match="accepted are 0 to 3"):
        ops.cache_update(cache, TABLE[:2], np.array([1, 9]))
    np.testing.assert_array_equal(cache, [TABLE[0], TABLE[1], -TABLE[0], TABLE[3]])


def test_an_axis_after_the_leading_ones_is_counted_from_the_end():
    with pytest.raises(IndexError, match=r"subscript 3 is outside axis -1 \(n\) of logits"):
        ops.cross_entropy(TABLE, 3)


def test_overlapping_arrays_are_read_as_they_were():
    for _ in range(2):
        table, cache = TABLE.copy(), TABLE.copy()
        ops.embedding(table, np.array([3, 2, 1, 0]), out=table)
        ops.cache_update(cache, cache, np.array([3, 2, 1, 0]))
        assert table.tolist() == cache.tolist() == TABLE[::-1].tolist()


def test_python_numbers_are_arrays_without_axes():
    assert [ops.embedding(TABLE, n).tolist() for n in range(4)] == TABLE.tolist()
    with pytest.raises(IndexError, match=f"subscript {2**32 + 1} "):
        ops.embedding(TABLE, 2**32 + 1)


def test_a_large_array_that_is_only_indexed_is_never_copied():
    table = np.zeros((2**14, 64), np.float32).T
    tracemalloc.start()
    try:
        ops.embedding(table, np.array([5]), out=table[:1])
        ops.cache_update(table, table[1:2], np.array([7]))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < table.nbytes / 2


def test_a_plan_leaves_subscripts_to_its_run():
    ids = np.array([7])
    plan = opgen.plan(ops.embedding, TABLE, ids)
    assert (plan.outputs[0].shape, plan.workspace_size) == ((1, 3), 0)
    with pytest.raises(IndexError):
        plan.run()
    ids[0] = 2
    np.testing.assert_array_equal(plan.run(), TABLE[2:3])
