import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from opgen.dtypes import DTYPES
from opgen.testing import formats
from opgen.testing.oracle import precise
from opgen.testing.oracle.compare import STRICT, Looseness, wrong_places
from opgen.testing.oracle.reference import Allowance, Expected
from opgen.testing.rounding import round_to

INF, NAN, STEP = math.inf, math.nan, 2.0**-10


def passes(true, got, allowance=None, loose=STRICT, result="float16", stored=None):
    result, stored = DTYPES[result], DTYPES[stored or result]
    true = np.array([true])
    array = formats.recast(round_to(true, result), result, stored)
    expected = Expected("y", result, stored, array, true, allowance)
    return not wrong_places(expected, round_to([got], stored), loose).size


@pytest.mark.parametrize(
    ("true", "got", "allowance", "verdict"),
    [
        (0.0, -0.0, None, False),
        (NAN, -NAN, None, True),
        (1 + STEP / 2, 1 + STEP, None, False),
        (1 + STEP / 2, 1 + STEP, Allowance(0.5), True),
        (1 + STEP / 4, 1 + STEP, Allowance(0.5), False),
        (1 + STEP / 4, 1 + 2 * STEP, Allowance(1), False),  # though one step past the rounded value
        (0.0, -0.0, Allowance(4), False),
        (0.0, -0.0, Allowance(4, np.ones(1)), True),
        (1e-30, -0.0, Allowance(1), True),
        (0.001, 0.001 + 3 * STEP, Allowance(4, np.ones(1)), True),
        (0.001, 0.001 + 5 * STEP, Allowance(4, np.ones(1)), False),
        (1.0, 1.25, Allowance(0, None, np.array([0.25])), True),
        (1.0, 1.5, Allowance(4, np.array([NAN]), np.array([NAN])), False),
        (NAN, 1.0, Allowance(1e9), False),
        (1.0, NAN, Allowance(1e9), False),
        (1.0, INF, Allowance(1, None, np.array([INF])), False),
        (INF, 65504.0, Allowance(4), False),
        (INF, -INF, Allowance(4), False),
        (65500.0, INF, Allowance(1), True),
        (65400.0, INF, Allowance(1), False),
        (65530.0, 65504.0, Allowance(1), True),
        (70000.0, 65504.0, Allowance(1), False),
    ],
)
def test_verdicts(true, got, allowance, verdict):
    assert passes(true, got, allowance) == verdict


def test_ulps_are_those_of_the_result_and_not_of_out():
    assert passes(1.0, 1 + STEP, Allowance(1), stored="float32")
    assert not passes(1.0, 1 + 2 * STEP, Allowance(1), stored="float32")
    assert not passes(1 + STEP / 4, 1 + STEP / 4, stored="float32")


def test_integers_keep_all_64_bits():
    assert not passes(2**62, 2**62 + 1, result="int64")
    assert passes(2**62, 2**62 + 1, Allowance(1), result="int64")
    assert not passes(2**62, 2**62 + 2, Allowance(1), result="int64")


def test_looseness():
    assert passes(100.0, 101.0, loose=Looseness(rtol=0.011))
    assert not passes(100.0, 101.0, loose=Looseness(rtol=0.009))
    assert passes(0.0, -0.0, loose=Looseness(atol=1e-9))
    assert not passes(0.0, -0.0, loose=Looseness(ulp=9, rtol=1))
    assert not passes(NAN, 0.0, loose=Looseness(9, 9, 9))


@pytest.mark.parametrize("name", ["erf", "erfc"])
@pytest.mark.parametrize("dtype", [np.float64, np.longdouble])
def test_error_functions_agree_with_mpmath(name, dtype):
    x = np.concatenate([np.linspace(-9, 26, 300), [1e-300, 1 / 128, 3 / 128, 7.999, 8]]).astype(
        dtype
    )
    true = precise.as_floats(precise.apply(getattr(mpmath, name), x))
    assert (abs(getattr(precise, name)(x) - true) <= 8 * np.finfo(dtype).eps * abs(true)).all()


def test_error_functions_at_the_ends():
    x = np.array([-0.0, INF, -INF, NAN])
    with np.errstate(all="ignore"):
        assert str(precise.erf(x).tolist()) == "[-0.0, 1.0, -1.0, nan]"
        assert str(precise.erfc(x).tolist()) == "[1.0, 0.0, 2.0, nan]"
        assert precise.erfc(0.0) == 1


def test_exact_arithmetic_survives_a_second_rounding():
    a, b, c = np.random.default_rng(0).standard_normal((3, 20_000))
    wide_a, wide_b, wide_c = (v.astype(np.longdouble) for v in (a, b, c))
    assert np.array_equal(precise.exact_fma(wide_a, wide_b, -0.0).astype(float), a * b)
    assert np.array_equal(precise.exact_fma(wide_a, 1, wide_b / 4096).astype(float), a + b / 4096)
    assert np.array_equal(precise.exact_divide(wide_a, wide_b).astype(float), a / b)
    assert np.array_equal(precise.exact_sqrt(abs(wide_a)).astype(float), np.sqrt(abs(a)))
    rows = list(zip(a, b, c, strict=True))[:3000]
    true = [float(Fraction(p) * Fraction(q) + Fraction(r)) for p, q, r in rows]
    assert precise.exact_fma(wide_a, wide_b, wide_c).astype(float)[:3000].tolist() == true


def test_accurate_sum_is_pairwise_along_an_outer_axis():
    total = precise.accurate_sum(np.full((200_000, 2), 0.1), 0, keepdims=True)
    assert total.astype(float).tolist() == [[20000.0, 20000.0]]
    assert precise.accurate_sum(np.ones((2, 3)), ()).shape == (2, 3)
