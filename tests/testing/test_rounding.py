"""The reference conversions against published tables, other libraries and hand-worked values."""

import csv
import math
from fractions import Fraction
from pathlib import Path

import en_dtypes
import gfloat
import gfloat.formats
import mpmath
import numpy as np
import pytest

from opgen.dtypes import DTYPES, FLOAT32, FLOAT64, HIFLOAT8, INT64, ROUNDING_MODES
from opgen.testing import formats
from opgen.testing.rounding import decode, round_to

DATA = Path(__file__).parents[1] / "data"
NARROW_FLOATS = [dtype for dtype in DTYPES.values() if dtype.is_narrow and dtype.is_float]
GFLOAT_FORMATS = {
    "float16": gfloat.formats.format_info_binary16,
    "bfloat16": gfloat.formats.format_info_bfloat16,
    "float32": gfloat.formats.format_info_binary32,
    "float8_e4m3fn": gfloat.formats.format_info_ocp_e4m3,
    "float8_e5m2": gfloat.formats.format_info_ocp_e5m2,
    "float4_e2m1fn": gfloat.formats.format_info_ocp_e2m1,
}
GFLOAT_MODES = {
    "rint": gfloat.RoundMode.TiesToEven,
    "round": gfloat.RoundMode.TiesToAway,
    "floor": gfloat.RoundMode.TowardNegative,
    "ceil": gfloat.RoundMode.TowardPositive,
    "trunc": gfloat.RoundMode.TowardZero,
}
INF, NAN = math.inf, math.nan


def table(name):
    return list(csv.DictReader((DATA / name).read_text().splitlines()))


def all_codes(dtype):
    return np.arange(2**dtype.bits, dtype=f"u{dtype.itemsize}")


def package_dtype(dtype):
    return en_dtypes.hifloat8 if dtype == HIFLOAT8 else dtype.numpy


def assert_same_values(got, expected):
    np.testing.assert_array_equal(got, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(got)[numbers], np.signbit(expected)[numbers])


def around_ties(dtype, precision):
    """Each value and tie of `dtype`, their neighbours in `precision`, and both signs."""
    if dtype.is_narrow:
        values = decode(all_codes(dtype), dtype)
    else:
        bits = np.r_[0, 0x7F7FFFFE, np.random.default_rng(0).integers(0, 0x7F7FFFFF, 3000)]
        values = np.r_[bits, bits + 1].astype(np.uint32).view(np.float32).astype(np.float64)
    values = np.unique(np.abs(values[np.isfinite(values)]))
    values = np.r_[values, 2 * values[-1] - values[-2], 4 * values[-1]]
    with np.errstate(over="ignore"):
        marks = np.r_[values, (values[1:] + values[:-1]) / 2].astype(precision)
        x = np.r_[marks, np.nextafter(marks, 0), np.nextafter(marks, INF), precision([INF, NAN])]
    return np.r_[x, -x]


@pytest.mark.parametrize("dtype", [*NARROW_FLOATS, DTYPES["int4"]], ids=str)
def test_decode_agrees_with_the_dtype_packages(dtype):
    stored = all_codes(dtype).view(package_dtype(dtype))
    with np.errstate(invalid="ignore"):
        assert_same_values(decode(stored, dtype), stored.astype(np.float32))


def test_decode_takes_swapped_bytes_and_ignores_a_high_nibble():
    assert decode(np.array([1.5], ">f2"), DTYPES["float16"]).tolist() == [1.5]
    assert decode(np.uint8([0xF1, 0x0F]), DTYPES["int4"]).tolist() == [1, -1]
    assert decode(np.uint8([0xF1, 0x0F]), DTYPES["float4_e2m1fn"]).tolist() == [0.5, -6]


def test_hifloat8_values():
    rows = table("hifloat8_values.csv")
    codes = np.uint8([int(row["code"], 16) for row in rows])
    assert_same_values(decode(codes, HIFLOAT8), np.array([float(row["value"]) for row in rows]))


@pytest.mark.parametrize("mode", ["round", "hybrid"])
def test_hifloat8_examples(mode):
    rows = table("hifloat8_rounding.csv")
    x = np.uint32([int(row["float32_bits"], 16) for row in rows]).view(np.float32)
    # The table is of quantisation, which sends NaN to zero.
    expected = np.where(np.isnan(x), 0x80, [int(row[mode], 16) for row in rows])
    assert round_to(x, HIFLOAT8, mode, saturate=True).tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_default_rounding_agrees_with_the_dtype_packages(dtype):
    x = around_ties(dtype, np.float32)
    if dtype.name == "float4_e2m1fn":
        x = x[~np.isnan(x)]  # ml_dtypes gives a zero of the other sign
    with np.errstate(all="ignore"):
        expected = x.astype(package_dtype(dtype)).astype(np.float32)
    assert_same_values(decode(round_to(x, dtype), dtype), expected)


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("mode", GFLOAT_MODES)
@pytest.mark.parametrize("name", GFLOAT_FORMATS)
def test_every_mode_agrees_with_gfloat(name, mode, saturate):
    dtype = DTYPES[name]
    x = around_ties(dtype, np.float64)
    x = x[~np.isnan(x)]
    always = name == "float4_e2m1fn"
    with np.errstate(all="ignore"):
        expected = gfloat.round_ndarray(
            GFLOAT_FORMATS[name], x, GFLOAT_MODES[mode], saturate or always
        )
    assert_same_values(decode(round_to(x, dtype, mode, saturate), dtype), expected)


@pytest.mark.parametrize(
    ("value", "name", "mode", "saturate", "expected"),
    [
        (2**-10, "float8_e4m3fn", None, False, 0.0),
        (3 * 2**-10, "float8_e4m3fn", None, False, 2**-8),
        (15 * 2**-10, "float8_e4m3fn", None, False, 2**-6),
        (-(2**-11), "float8_e4m3fn", None, False, -0.0),
        (1 + 2**-8 + 2**-40, "bfloat16", None, False, 1.0078125),
        (np.uint32(0x7F800001).view(np.float32), "bfloat16", None, False, NAN),
        (1 + Fraction(1, 2**8) + Fraction(1, 10**40), "bfloat16", None, False, 1.0078125),
        (np.int64(2**62 + 2**38 + 1), "float32", None, False, 2.0**62 + 2.0**39),
        (np.int64(2**53 + 1), "float64", "rint", False, 2.0**53),
        (np.int64(-(2**53) - 1), "float64", "round", False, -(2.0**53) - 2),
        (np.uint64(2**64 - 1), "float64", "trunc", False, 2.0**64 - 2048),
        (2**1024 - 2**970, "float64", None, False, INF),
        (2**1024 - 2**970 - 1, "float64", None, False, FLOAT64.largest),
        (10**400, "float64", "floor", False, FLOAT64.largest),
        (Fraction(-1, 10**400), "float64", "floor", False, -5e-324),
        (Fraction(1, 2**1075), "float64", "rint", False, 0.0),
        (Fraction(1, 2**1075), "float64", "round", False, 5e-324),
        (mpmath.mpf("1e1000000000000"), "float32", "trunc", False, FLOAT32.largest),
        (mpmath.mpf("-1e-1000000000000"), "float32", None, False, -0.0),
        (mpmath.mpf("-inf"), "float32", None, True, FLOAT32.lowest),
        (NAN, "float4_e2m1fn", None, False, 0.0),
        (16, "hifloat8", "hybrid", False, 20),
        (1.0625, "hifloat8", "rint", False, 1),
        (2.0**-23, "hifloat8", "rint", False, 0.0),
        (-1e-30, "hifloat8", "floor", False, -(2.0**-22)),
        (1e9, "hifloat8", "trunc", False, 32768),
        (3, "float8_e8m0fnu", None, False, 4),
        (3, "float8_e8m0fnu", "floor", False, 2),
        (1.4 * 2.0**-127, "float8_e8m0fnu", None, False, 2.0**-127),
        (Fraction(1, 10**400), "float8_e8m0fnu", "ceil", False, 2.0**-127),
        (0, "float8_e8m0fnu", None, False, NAN),
        (-1, "float8_e8m0fnu", None, True, 2.0**-127),
    ],
)
def test_floats_worked_by_hand(value, name, mode, saturate, expected):
    dtype = DTYPES[name]
    got = decode(round_to(value, dtype, mode, saturate), dtype)
    assert_same_values(got.reshape(1), np.float64([expected]))


@pytest.mark.parametrize(
    ("values", "name", "mode", "saturate", "expected"),
    [
        ([-2.5, -0.5, 1.5, 2.5], "int8", "rint", False, [-2, 0, 2, 2]),
        ([-2.5, -0.5, 0.5 - 2**-54, 2.5], "int8", "round", False, [-3, -1, 0, 3]),
        ([-2.5, -0.5, 1.5, 2.5], "int8", "hybrid", False, [-3, -1, 2, 3]),
        ([-2.5, 2.5], "int8", "floor", False, [-3, 2]),
        ([-2.5, 2.5], "int8", "ceil", False, [-2, 3]),
        ([-2.9, 2.9, NAN, INF, -1e9], "int4", None, False, [-2, 2, 0, 7, -8]),
        ([2.0**63, -(2.0**64)], "int64", None, False, [2**63 - 1, -(2**63)]),
        ([2.0**64, -1.0], "uint64", None, False, [2**64 - 1, 0]),
        ([200, -9], "int4", None, False, [-8, 7]),
        ([200, -9], "int4", None, True, [7, -8]),
        ([-1], "uint64", None, False, [2**64 - 1]),
        ([-1], "uint64", None, True, [0]),
        ([2**70 + 5, -(2**70)], "int64", None, False, [5, 0]),
        ([2**70 + 5, -(2**70)], "int64", None, True, [2**63 - 1, -(2**63)]),
        ([Fraction(2**63 + 3, 2)], "int64", "rint", False, [2**62 + 2]),
        ([NAN, -0.0, 5e-324], "bool", None, False, [True, False, True]),
    ],
)
def test_integers_worked_by_hand(values, name, mode, saturate, expected):
    for given in (values, np.array(values)):
        assert round_to(given, DTYPES[name], mode, saturate).tolist() == expected


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
def test_the_form_of_a_number_does_not_matter(dtype):
    random = np.random.default_rng(0)
    whole = random.integers(-(2**63), 2**63, 150) >> random.integers(0, 63, 150)
    whole[:3] = -(2**63), 2**53 + 1, 0
    with mpmath.workprec(64):
        forms = [whole.astype(object), [mpmath.mpf(int(number)) for number in whole]]
    if np.finfo(np.longdouble).nmant >= 63:
        forms += [whole.astype(np.longdouble), list(whole.astype(np.longdouble))]
    for mode in ROUNDING_MODES:
        expected = round_to(whole, dtype, mode, saturate=True).tobytes()
        for form in forms:
            assert round_to(form, dtype, mode, saturate=True).tobytes() == expected


def test_fractions_round_as_python_divides():
    pairs = np.random.default_rng(0).integers(1, 2**62, (500, 2)).tolist()
    got = round_to([Fraction(a, b) for a, b in pairs], FLOAT64)
    assert got.tolist() == [a / b for a, b in pairs]


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (2, 3)])
def test_shape_and_dtype_are_kept(shape, dtype):
    for source in (bool, np.float32, object, DTYPES["bfloat16"].numpy):
        result = round_to(np.ones(shape, source), dtype)
        assert (type(result), result.shape, result.dtype) == (np.ndarray, shape, dtype.numpy)
        assert decode(result, dtype).tolist() == np.ones(shape).tolist()


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="unknown rounding mode 'up'"):
        round_to(1.0, INT64, "up")
    with pytest.raises(TypeError, match="complex"):
        round_to(np.array([1j]), FLOAT32)
    with pytest.raises(TypeError, match="not a real number"):
        round_to("1", FLOAT32)
    with pytest.raises(TypeError, match="does not hold hifloat8"):
        decode(np.zeros(2), HIFLOAT8)


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
@pytest.mark.parametrize("wide", [np.float64, np.longdouble])
def test_large_arrays_are_converted_as_small_ones_are(name, wide):
    dtype = DTYPES[name]
    with np.errstate(all="ignore"):
        values = decode(np.arange(2**16, dtype=np.uint16), dtype).astype(wide)
        ties = values + np.copysign(formats.ulp(values, dtype), values) / 2
        near = [np.nextafter(ties, wide(end)) for end in (0, np.inf, -np.inf)]
        every = np.concatenate([values, ties, *near, values * 1e300, values / 1e300])
    assert formats.convert(every, dtype).tobytes() == round_to(every, dtype).tobytes()
