"""The array API standard's elementwise functions are all there, and mean what NumPy's do."""

import numpy as np
import pytest

from opgen import ops


def names(text):
    return text.split()


CLOSE = names(
    "acos acosh asin asinh atan atan2 atanh cos cosh exp expm1 hypot log log1p log2 log10 "
    "logaddexp pow sin sinh tan tanh"
)
EXACT = names(
    "abs add ceil copysign divide equal floor floor_divide greater greater_equal isfinite isinf "
    "isnan less less_equal logical_and logical_not logical_or logical_xor maximum minimum multiply "
    "negative nextafter not_equal positive reciprocal remainder sign signbit sqrt square subtract "
    "trunc"
)
OF_BITS = [f"bitwise_{n}" for n in ("and", "or", "xor", "invert", "left_shift", "right_shift")]


def test_there_are_64():
    every = {*CLOSE, *EXACT, *OF_BITS, "clip", "round"}
    assert len(every) == 64
    assert every <= set(dir(ops))


@pytest.mark.parametrize("name", CLOSE + EXACT + OF_BITS)
def test_numpy_agrees(name):
    theirs, random = getattr(np, name), np.random.default_rng(0)
    arguments = random.normal(0, 2, (theirs.nin, 300))
    arguments = np.abs(arguments * 9).astype(np.int32) if name in OF_BITS else arguments
    with np.errstate(all="ignore"):
        expected = theirs(*arguments)
    error = 1e-15 * (name in CLOSE)
    found = getattr(ops, name)(*arguments)
    np.testing.assert_allclose(found, expected, rtol=error, atol=error, strict=True)


@pytest.mark.parametrize("decimals", [-309, -300, -23, -2, 1, 2, 15, 23, 300, 323])
def test_round_is_pythons(decimals):
    random, unit = np.random.default_rng(0), 10.0 ** -min(max(decimals, -290), 320)
    halves = (random.integers(0, 1000, 300) + 0.5) * unit
    x = np.concatenate(
        [halves, random.normal(size=300) * unit * 10.0 ** random.integers(0, 17, 300)]
    )
    assert ops.round(x, decimals).tolist() == [round(v, decimals) for v in x.tolist()]


def test_round_does_not_overflow_a_narrow_float():
    np.testing.assert_array_equal(
        ops.round(np.float16([3]), decimals=6), np.float16([3]), strict=True
    )


def test_a_huge_angle():
    assert ops.sin(np.float32(2**40)) == np.float32(-0.40570501)
