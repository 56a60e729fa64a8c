"""What the indexed ops promise beyond their generated suites."""

import mmap

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.runtime import settings

ROWS, PLACES = np.float32([[5], [6], [7], [8]]), np.int64([2, 0, 2, 2])


@pytest.mark.parametrize("bad", [-1, 3, 2**32 + 1])
def test_a_bad_id_is_refused_by_name_and_out_is_kept(bad):
    out = np.full((2, 4), 9, np.float32)
    with pytest.raises(opgen.OpError, match=f"table.*{bad}|{bad}.*table") as caught:
        ops.embedding(np.ones((3, 4), np.float32), np.int64([0, bad]), out=out)
    assert isinstance(caught.value, IndexError)
    assert (out == 9).all()


@pytest.mark.parametrize("threads", [1, 2, 3, 7])
@pytest.mark.parametrize(("width", "repeats"), [(1, 1), (100_003, 1), (3, 50_000)])
def test_writes_to_one_place_land_in_order_at_any_thread_count(threads, width, repeats):
    rows, places = np.tile(ROWS, (repeats, width)), np.tile(PLACES, repeats)
    with settings.using_threads(threads):
        written = ops.cache_update(np.zeros((3, width), np.float32), rows, places)
        summed = ops.scatter_add(rows, places, 3)
    assert (written == [[6], [0], [8]]).all()
    assert (summed == np.array([[6], [0], [20]]) * repeats).all()


@pytest.fixture
def huge_table():
    """Over 2^31 elements, of which only the pages that are touched take memory."""
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | getattr(mmap, "MAP_NORESERVE", 0)
    memory = mmap.mmap(-1, 2 * 4096 * (2**19 + 2), flags)
    return np.frombuffer(memory, np.float16).reshape(-1, 4096)


def test_an_int32_id_times_the_stride_may_pass_2_to_the_31(huge_table):
    ids, rows = np.int32([2**19 + 1, 2**18 + 1, 1]), np.float16([[1], [2], [3]]).repeat(4096, 1)
    ops.cache_update(huge_table, rows, ids)
    assert (huge_table[ids] == rows).all()
    assert (ops.embedding(huge_table, ids) == rows).all()


def test_rows_that_lie_in_the_cache_are_read_before_any_is_written():
    cache = np.arange(4, dtype=np.float32)[:, None].repeat(40, 1)
    ops.cache_update(cache, cache[:3], np.int32([1, 2, 3]))
    assert (cache == [[0], [0], [1], [2]]).all()


def test_rope_at_a_far_position_rounds_once():
    cos, sin = ops.rope_table(np.int64(100_003), 2)
    assert (cos[0], sin[0]) == (np.float32(0.98431483), np.float32(-0.17642085))
    y = ops.rope(np.array([1, 0], ml_dtypes.bfloat16), cos, sin)
    assert y.tolist() == np.array([0.98431483, -0.17642085], ml_dtypes.bfloat16).tolist()


@pytest.mark.parametrize(("smoothing", "first"), [(0, 0.28768207), (0.5, 0.56233514)])
def test_an_ignored_row_has_no_loss(smoothing, first):
    logits = np.float32([[0, np.log(3)], [50, -50]])
    loss = ops.cross_entropy(logits, np.int64([1, -100]), label_smoothing=smoothing)
    assert loss.tolist() == [pytest.approx(first, rel=2**-22), 0]


def test_attention_never_reads_past_its_length():
    random = np.random.default_rng(0)
    q, keys, values = (random.standard_normal(s, np.float32) for s in [(4, 8), *[(40, 2, 8)] * 2])
    wanted = ops.decode_attention(q, keys[:33], values[:33], 33)
    keys[33:] = values[33:] = np.nan
    assert ops.decode_attention(q, keys, values, 33).tobytes() == wanted.tobytes()
