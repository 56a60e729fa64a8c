"""The conversion and quantization ops, against other libraries and values worked out by hand."""

import csv
import inspect
from pathlib import Path

import en_dtypes
import gfloat
import ml_dtypes
import numpy as np
import pytest
from gfloat import formats
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn, float8_e5m2, float8_e8m0fnu, int4

import opgen
from opgen import ops
from opgen.runtime.op import signature_of

DATA = Path(__file__).resolve().parent.parent / "data"

INTS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
FLOATS = {"float16", "bfloat16", "float32", "float64"}
FP8 = {"float8_e4m3fn", "float8_e5m2"}
QUANTIZED = {"int8", "uint8", "int16", "uint16", "int32", "int4", "float4_e2m1fn", *FP8}
EVERY = {"bool", "hifloat8", "float8_e8m0fnu", *INTS, *FLOATS, *QUANTIZED}
CODES = QUANTIZED | {"hifloat8", "float8_e8m0fnu"}
ZERO_POINTS = INTS | FLOATS | QUANTIZED

GFLOAT = {
    np.float16: formats.format_info_binary16,
    bfloat16: formats.format_info_bfloat16,
    float8_e4m3fn: formats.format_info_ocp_e4m3,
    float8_e5m2: formats.format_info_ocp_e5m2,
    float4_e2m1fn: formats.format_info_ocp_e2m1,
}
MODES = {
    None: gfloat.RoundMode.TiesToEven,
    "rint": gfloat.RoundMode.TiesToEven,
    "round": gfloat.RoundMode.TiesToAway,
    "floor": gfloat.RoundMode.TowardNegative,
    "ceil": gfloat.RoundMode.TowardPositive,
    "trunc": gfloat.RoundMode.TowardZero,
}
NARROW = [*GFLOAT, float8_e8m0fnu, en_dtypes.hifloat8]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_code(dtype):
    size = np.dtype(dtype).itemsize
    count = 16 if dtype in (float4_e2m1fn, int4) else 256**size
    return np.arange(count, dtype=f"u{size}").view(dtype)


def wide(array):
    """The values as float64, decoded by the library that owns the dtype."""
    array = np.asarray(array)
    return (array.astype(np.float32) if array.itemsize < 4 else array).astype(np.float64)


def around_ties(dtype, source):
    """Each value of `dtype`, each tie, and the neighbours of both in `source`, with both signs."""
    values = wide(every_code(dtype))
    sizes = np.unique(np.abs(values[np.isfinite(values)]))
    sizes = np.append(sizes, 2 * sizes[-1] - sizes[-2])
    points = np.concatenate([sizes, (sizes[1:] + sizes[:-1]) / 2]).astype(source)
    points = np.concatenate([np.nextafter(points, 0), points, np.nextafter(points, np.inf)])
    return np.concatenate([points, -points])


def assert_same(actual, expected):
    """Equal values and signs of zero; any NaN matches any other."""
    actual, expected = wide(actual), wide(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)
    np.testing.assert_array_equal(*(np.signbit(v[v == 0]) for v in (actual, expected)))


def read_table(name):
    with (DATA / name).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "parameters", "outputs", "dtypes"),
    [
        (
            "cast",
            "x, dtype, round_mode=None, saturate=False, src_dtype=None",
            ["y"],
            {"x": EVERY, "dtype": EVERY, "src_dtype": EVERY},
        ),
        (
            "quantize_linear",
            "x, scale, zero_point=None, dtype=int8",
            ["y"],
            {"x": FLOATS, "scale": FLOATS, "zero_point": ZERO_POINTS, "dtype": QUANTIZED},
        ),
        (
            "dequantize_linear",
            "x, scale, zero_point=None, dtype=float32, src_dtype=None",
            ["y"],
            {
                "x": CODES,
                "scale": FLOATS,
                "zero_point": ZERO_POINTS,
                "dtype": FLOATS,
                "src_dtype": CODES,
            },
        ),
        (
            "dynamic_quant",
            "x, dtype=float8_e4m3fn",
            ["y", "scale"],
            {"x": FLOATS, "dtype": {"int8", *FP8}},
        ),
        (
            "mx_quant",
            "x, dtype=float8_e4m3fn, scale_mode=floor",
            ["y", "scale"],
            {"x": FLOATS, "dtype": {"float4_e2m1fn", *FP8}},
        ),
    ],
)
def test_signature(name, parameters, outputs, dtypes):
    op = getattr(ops, name)
    written = [
        p.name if p.default is p.empty else f"{p.name}={p.default}"
        for p in inspect.signature(op).parameters.values()
    ]
    assert ", ".join(written) == f"{parameters}, out=None, arch=None"
    signature = signature_of(op)
    assert [output.name for output in signature.outputs] == outputs
    variables = {i.name: i.dtype for i in signature.inputs}
    variables |= {attr.name: attr.variable for attr in signature.attrs if attr.variable}
    assert {name: set(signature.dtypes["cpu"][v]) for name, v in variables.items()} == dtypes


@pytest.mark.parametrize("source", [*NARROW, int4])
@pytest.mark.parametrize("target", [np.float32, np.float64])
def test_every_code_decodes_as_its_library_does(source, target):
    assert_same(ops.cast(every_code(source), target), every_code(source))


@pytest.mark.parametrize("source", [*NARROW, int4, np.int8, np.uint8, np.int16, np.uint16])
@pytest.mark.parametrize("target", [*GFLOAT, en_dtypes.hifloat8])
def test_every_code_converts_as_the_targets_library_does(source, target):
    codes = every_code(source)
    if target is float4_e2m1fn:  # It has no NaN, and the libraries differ on what to give.
        codes = codes[~np.isnan(wide(codes))]
    result = ops.cast(codes, target)
    assert result.dtype == target
    assert_same(result, codes.astype(np.float32).astype(target))


@pytest.mark.parametrize("target", [*GFLOAT, en_dtypes.hifloat8])
def test_ties_from_float32_match_the_targets_library(target):
    x = around_ties(target, np.float32)
    assert_same(ops.cast(x, target), x.astype(target))


@pytest.mark.parametrize("target", GFLOAT)
@pytest.mark.parametrize("source", [np.float32, np.float64])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("saturate", [False, True])
def test_ties_in_every_mode_match_gfloat(target, source, mode, saturate):
    x = around_ties(target, source)
    clamps = saturate or target is float4_e2m1fn
    expected = gfloat.round_ndarray(GFLOAT[target], wide(x), MODES[mode], clamps)
    assert_same(ops.cast(x, target, mode, saturate), expected)


def test_powers_of_two_match_ml_dtypes():
    x = around_ties(float8_e8m0fnu, np.float32)
    x = x[(x <= 0) | (x >= 2.0**-126)]
    assert_same(ops.cast(x, float8_e8m0fnu), x.astype(float8_e8m0fnu))
    # ml_dtypes rounds all of the lowest binade up, so these are from the definition.
    lowest = np.float32([0.25, 1, 1.25, 1.5]) * np.float32(2.0**-127)
    assert ops.cast(lowest, float8_e8m0fnu).view(np.uint8).tolist() == [0, 0, 0, 1]


def test_hifloat8_codes_match_the_table():
    rows = read_table("hifloat8_values.csv")
    codes = np.uint8([int(row["code"], 16) for row in rows])
    values = np.float32([float(row["value"]) for row in rows])
    assert len(rows) == 256
    assert_same(ops.cast(codes, np.float32, src_dtype="hifloat8"), values)
    np.testing.assert_array_equal(ops.cast(values, "hifloat8"), codes, strict=True)


@pytest.mark.parametrize("mode", ["round", "hybrid"])
def test_hifloat8_rounding_matches_the_table(mode):
    rows = read_table("hifloat8_rounding.csv")
    x = np.uint32([int(row["float32_bits"], 16) for row in rows]).view(np.float32)
    expected = np.uint8([int(row[mode], 16) for row in rows])
    expected[np.isnan(x)] = 0x80  # The table has quant_max's zero there.
    np.testing.assert_array_equal(ops.cast(x, "hifloat8", mode, True), expected, strict=True)


@pytest.mark.parametrize("source", sorted(INTS))
@pytest.mark.parametrize("target", [*sorted(INTS), int4])
@pytest.mark.parametrize("mode", [None, "floor"])
def test_integers_wrap_or_clamp(source, target, mode):
    own, limits = np.iinfo(source), ml_dtypes.iinfo(target)
    edges = [sign * 2**bit + step for bit in range(65) for sign in (1, -1) for step in (-1, 0, 1)]
    values = [v for v in edges if own.min <= v <= own.max]
    x = np.array(values, source)
    wrapped = [(v - limits.min) % 2**limits.bits + limits.min for v in values]
    clamped = [min(max(v, limits.min), limits.max) for v in values]
    assert ops.cast(x, target, mode).tolist() == wrapped
    assert ops.cast(x, target, mode, saturate=True).tolist() == clamped


@pytest.mark.parametrize(
    ("source", "bit"), [(np.int32, 30), (np.uint32, 31), (np.int64, 62), (np.uint64, 63)]
)
@pytest.mark.parametrize(("target", "fraction_bits"), [(bfloat16, 7), (np.float32, 23)])
def test_wide_integers_round_once(source, bit, target, fraction_bits):
    low, step = 2**bit, 2 ** (bit - fraction_bits)
    x = np.array([low + 1, low + step // 2, low + step // 2 + 1], source)
    for mode, steps in {None: [0, 0, 1], "round": [0, 1, 1], "ceil": [1, 1, 1]}.items():
        assert_same(ops.cast(x, target, mode), [float(low + n * step) for n in steps])


def test_subnormal_ties_of_e4m3fn():
    x = np.float32([2**-10, 3 * 2**-10, 15 * 2**-10, -(2**-11)])
    assert ops.cast(x, float8_e4m3fn).view(np.uint8).tolist() == [0x00, 0x02, 0x08, 0x80]


@pytest.mark.parametrize("form", [float, np.float64, lambda v: np.full(70, v)])
@pytest.mark.parametrize("options", [{}, {"saturate": True}, {"round_mode": "rint"}])
def test_float64_is_rounded_once(form, options):
    result = ops.cast(form(1 + 2**-8 + 2**-40), bfloat16, **options)
    assert (wide(result) == 1.0078125).all()


def test_python_scalars_keep_every_bit():
    assert ops.cast(0.1, np.float64).item() == 0.1
    assert ops.cast(2.0**24 + 1, np.int32).item() == 2**24 + 1
    assert ops.cast(1e-60, bool).item() is True
    assert ops.cast(2**62 + 1, np.uint64).item() == 2**62 + 1


@pytest.mark.parametrize("target", [t for t in NARROW if t is not float4_e2m1fn])
@pytest.mark.parametrize("saturate", [False, True])
def test_a_nan_with_only_low_bits_stays_nan(target, saturate):
    x = np.uint32([0x7F800001, 0xFF800001, 0x7FFFFFFF] * 23).view(np.float32)
    assert np.isnan(wide(ops.cast(x, target, saturate=saturate))).all()


def test_src_dtype_must_describe_the_input():
    with pytest.raises(opgen.OpError, match="src_dtype is hifloat8, but the input is int8"):
        ops.cast(np.int8([1]), np.float32, src_dtype="hifloat8")


@pytest.mark.parametrize("source", [np.float16, bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("scale", [2, 2.0, np.float16(2), np.float64(2), np.float32([2, 2, 2])])
@pytest.mark.parametrize("zero_point", [3, 3.0, np.uint8(3), np.int64([3]), np.float32([3] * 3)])
def test_linear_parameters_in_every_form(source, scale, zero_point):
    y = ops.quantize_linear(np.array([-8, 5, 1000], source), scale, zero_point, np.uint8)
    np.testing.assert_array_equal(y, np.uint8([0, 5, 255]), strict=True)
    back = ops.dequantize_linear(y, scale, zero_point, source)
    assert back.dtype == source
    assert_same(back, [-6.0, 4.0, 504.0])


@pytest.mark.parametrize("dtype", sorted(QUANTIZED))
def test_linear_round_trip_for_each_channel(dtype):
    q = np.array([[0, 1, 2], [3, 4, 6]], np.float32).astype(dtype)
    scale, zero_point = np.float32([[0.5], [8]]), np.float32([[1], [2]]).astype(dtype)
    x = ops.dequantize_linear(q, scale, zero_point)
    assert_same(x, [[-0.5, 0, 0.5], [8, 16, 32]])
    y = ops.quantize_linear(x, scale, zero_point, dtype)
    assert y.dtype == q.dtype
    assert_same(y, q)


def test_the_zero_point_is_added_after_rounding_for_integers_only():
    assert ops.quantize_linear(np.float32([0.5, 1.5]), 1.0, 1).tolist() == [1, 3]
    assert_same(ops.quantize_linear(np.float32([0.5]), 1.0, 1, float8_e4m3fn), [1.5])


@pytest.mark.parametrize(
    ("dtype", "top"), [(float8_e4m3fn, 448), (float8_e5m2, 57344), (np.int8, 127)]
)
def test_dynamic_quant_matches_numpy(dtype, top):
    x = np.random.default_rng(0).standard_normal((3, 5, 301), np.float32)
    y, scale = ops.dynamic_quant(x, dtype)
    expected = np.abs(x).max(axis=-1) / np.float32(top)
    np.testing.assert_array_equal(scale, expected, strict=True)
    scaled = np.clip(x / expected[..., None], -top, top)
    assert_same(y, (np.rint(scaled) if dtype is np.int8 else scaled).astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "block_format"),
    [
        (float8_e4m3fn, formats.format_info_mxfp8_e4m3),
        (float8_e5m2, formats.format_info_mxfp8_e5m2),
        (float4_e2m1fn, formats.format_info_mxfp4_e2m1),
    ],
)
@pytest.mark.parametrize("source", [np.float16, bfloat16, np.float32, np.float64])
def test_mx_quant_matches_gfloat(dtype, block_format, source):
    random = np.random.default_rng(0)
    sizes = 2.0 ** np.array([-140, -126, -119, -20, -1, 0, 7, 13, 125, 200])
    x = random.standard_normal((len(sizes), 75)) * sizes[:, None]
    x[4, :32], x[5, 40] = 0, -np.inf
    x[6] = random.integers(-64, 64, 75)  # Many of these are ties.
    x = x.astype(source)
    y, scale = ops.mx_quant(x, dtype)
    assert (y.dtype, y.shape) == (dtype, x.shape)
    assert (scale.dtype, scale.shape) == (float8_e8m0fnu, (len(sizes), 3))
    for row, number in np.ndindex(scale.shape):
        part = row, slice(32 * number, 32 * number + 32)
        block = wide(x[part])
        shared = gfloat.compute_scale_amax(block_format.etype.emax, block)
        codes = list(gfloat.encode_block(block_format, shared, block / shared))
        assert [scale.view(np.uint8)[row, number], *y.view(np.uint8)[part]] == codes


@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_mx_scale_steps_exactly_at_each_power_of_two(source):
    exponents = np.arange(-135, 128)
    powers = np.ldexp(1.0, exponents).astype(source)[:, None]
    for x, floor_log2 in ((powers, exponents), (np.nextafter(powers, 0), exponents - 1)):
        codes = ops.mx_quant(x).scale.view(np.uint8)
        assert codes[:, 0].tolist() == np.maximum(floor_log2 - 8 + 127, 0).tolist()
