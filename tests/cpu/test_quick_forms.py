"""The target's quicker forms of a formula give what the plain forms give."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opgen
from opgen import ops

DECAY = """
inputs: {x: T}
outputs: {falling: T, rising: T}
dtypes: {T: [float32, float64]}
axis: -1
body: |
  falling = exp(-abs(x))
  rising = exp(reduce_max(x) - x)
"""
BLOCKS = """
inputs: {y: "uint8[m, w]", x: "float32[n]"}
attrs: {blocks: int, skip: int = 0}
outputs: {total: "float32[m]"}
body: |
  total[i] = reduce_sum(
      (y[i, 19 * b + skip] * float32(int8(y[i, 19 * b + 3 + k + skip])) * x[16 * b + k]
       for b in range(blocks) for k in range(16)), accumulate=float32)
"""
PAIRS = """
inputs: {x: "T[..., n]", shared: "T[..., m]"}
attrs: {count: int}
outputs: {y: "T[..., count]"}
dtypes: {T: [uint8, float16, float32, int64]}
body: |
  y[..., j] = x[..., j // 2] if j % 2 == 0 else shared[..., j // 16]
"""
REPEATS = """
inputs: {x: "T[..., n]"}
attrs: {count: int, skip: int}
outputs: {y: "T[..., count]"}
dtypes: {T: [uint8, float16, float32, int64]}
body: y[..., j] = x[..., (j + skip) // 8]
"""
SHARED_ROWS = """
inputs: {weights: "float32[..., h, s]", rows: "float32[..., s, g, d]", q: "float32[..., h, d]"}
attrs: {length: int, sharing: int}
outputs: {mixed: "float32[..., h, d]", met: "float32[..., h, s]"}
body: |
  mixed[..., i, j] = reduce_sum(
      weights[..., i, p] * rows[..., p, i // sharing, j] for p in range(length))
  met[..., i, p] = reduce_sum(q[..., i, k] * rows[..., p, i // sharing, k] for k in range(d))
"""


@functools.cache
def loaded(text):
    return opgen.loads(text, name="quick")


@pytest.mark.parametrize(("dtype", "lowest"), [(np.float32, -110), (np.float64, -760)])
def test_an_exponential_of_what_cannot_be_positive_has_the_same_bits(dtype, lowest):
    ends = [0, -0.0, np.nan, -np.inf, -np.finfo(dtype).max, -np.finfo(dtype).smallest_subnormal]
    x = np.concatenate([np.linspace(lowest, 0, 200_003), ends]).astype(dtype)
    assert_array_equal(loaded(DECAY)(x).falling, ops.exp(x))
    x = np.linspace(-40, 40, 300, dtype=dtype)
    assert_array_equal(loaded(DECAY)(x).rising, ops.exp(40 - x))


def block_inputs(blocks):
    generator = np.random.default_rng(blocks)
    y = generator.choice(np.uint8([0, 1, 2, 3, 254, 255]), (7, 19 * blocks))
    y[:, ::19] %= 4
    return y, generator.integers(-3, 4, 16 * blocks).astype(np.float32)


@pytest.mark.parametrize("blocks", [0, 1, 64, 65, 131])
def test_short_blocks_are_read_in_any_layout(blocks):
    y, x = block_inputs(blocks)
    cut = y.reshape(7, blocks, 19)
    terms = cut[..., :1] * cut[..., 3:].view(np.int8).astype(float) * x.reshape(blocks, 16)
    for matrix, vector in [(y, x), (np.asfortranarray(y), np.repeat(x, 2)[::2])]:
        assert_array_equal(loaded(BLOCKS)(matrix, vector, blocks), terms.sum((1, 2)))


@pytest.mark.parametrize(("blocks", "skip"), [(4, 0), (3, 1), (3, -1), (2**62, 0), (3, 2**63 - 1)])
def test_a_block_that_leaves_its_row_is_refused(blocks, skip):
    with pytest.raises(opgen.OpIndexError):
        loaded(BLOCKS)(*block_inputs(3), blocks, skip)


def in_layouts(array):
    return [array, np.asfortranarray(array), np.repeat(array, 2, -1)[..., ::2]]


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("count", [0, 1, 63, 64, 129, 2117])
def test_elements_are_written_in_pairs(dtype, count):
    generator = np.random.default_rng(count)
    x, shared = (generator.integers(0, 200, (3, -(-count // k))).astype(dtype) for k in (2, 16))
    j = np.arange(count)
    wanted = np.where(j % 2 == 0, x[:, j // 2], shared[:, j // 16])
    for *inputs, out in zip(*map(in_layouts, (x, shared, np.zeros_like(wanted))), strict=True):
        assert_array_equal(loaded(PAIRS)(*inputs, count, out=out), wanted)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize(("count", "skip"), [(5, 0), (64, 0), (70, 3), (2100, 8), (2100, 13)])
def test_an_element_is_read_by_several_lanes(dtype, count, skip):
    places = (np.arange(count) + skip) // 8
    x = np.random.default_rng(count).integers(0, 200, (3, places[-1] + 1)).astype(dtype)
    for own in in_layouts(x):
        assert_array_equal(loaded(REPEATS)(own, count, skip), x[:, places])
    with pytest.raises(opgen.OpIndexError):
        loaded(REPEATS)(x, count, skip + 8)


@pytest.mark.parametrize("length", [-1, 0, 1, 32, 33, 150])
def test_rows_that_heads_share_are_added_in_the_order_written(length):
    generator = np.random.default_rng(0)
    weights = (2.0 ** generator.integers(-40, 40, (2, 6, 150))).astype(np.float32)
    rows, q = (generator.integers(-9, 9, (2, *own, 40)).astype("f") for own in [(150, 2), (6,)])
    weights[..., 1::2], rows[:, 1::2] = weights[..., ::2], -rows[:, ::2]  # Most of it cancels.
    found, spread = loaded(SHARED_ROWS)(weights, rows, q, length, 3), np.repeat(rows, 3, 2)
    total = np.zeros((2, 6, 40))
    for p in range(length):
        total += weights[..., p, None] * spread[:, p]
    assert_array_equal(found.mixed, total.astype(np.float32))
    assert_array_equal(found.met, np.einsum("bik,bpik->bip", q, spread))
