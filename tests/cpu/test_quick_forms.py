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
