"""What quant_max promises on each arch."""

import csv
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from contract import ARCHS, accepted, assert_refused, assert_same

from opgen import ops

ONE = np.float32([1])
INPUTS = ["float16", "bfloat16", "float32"]
FORMATS = {
    "float8_e5m2": ("rint", [35, 291, 23], 0x7B),
    "float8_e4m3fn": ("rint", [36, 292, 24], 0x7E),
    "hifloat8": ("round", [34, 290], 0x6E),
}
inf, nan = np.inf, np.nan


def codes(x, mode, dst_dtype, scale=ONE, arch="cpu"):
    return ops.quant_max(x, scale, mode, dst_dtype, arch=arch).y.view(np.uint8)


def samples(dtype):
    """Every 16-bit code; for float32, every tie of an 8-bit format with its two neighbours."""
    patterns = np.arange(2**16, dtype=np.uint32)
    if dtype != "float32":
        return patterns.astype(np.uint16).view(dtype)
    return np.concatenate([(patterns << 16) - 1, patterns << 16, (patterns << 16) + 1]).view(dtype)


def finite_product(x, scale, largest):
    with np.errstate(all="ignore"):
        product = x.astype(np.float32) * scale
        return np.where(np.isnan(product), np.float32(0), np.clip(product, -largest, largest))


@pytest.mark.parametrize("arch", ARCHS)
def test_dtypes(arch):
    def check(call, listed):
        assert accepted(call) == (set(listed) if arch in ("cpu", "ascend950") else set())

    check(lambda t: ops.quant_max(np.ones(2, t), ONE, arch=arch), INPUTS)
    check(lambda t: ops.quant_max(ONE, np.ones(1, t), arch=arch), ["float32"])
    check(lambda t: ops.quant_max(ONE, ONE, "rint", t, arch=arch), list(FORMATS)[:2])


def test_the_first_failed_check_wins():
    call = {"x": np.ones((), int), "scale": None, "round_mode": "round", "arch": "ascend910b"}
    assert_refused(TypeError, "scale is required", ops.quant_max, status=161001, **call)
    for repair, kind, words in [
        ({"scale": np.float32([1, 2])}, ValueError, "lacks the op"),
        ({"arch": "ascend950"}, TypeError, "x has dtype int64"),
        ({"x": np.float32(1)}, ValueError, "round_mode"),
        ({"round_mode": "rint"}, ValueError, "rank 0"),
        ({"x": np.ones((1,) * 9, np.float32)}, ValueError, "rank 9"),
        ({"x": np.ones((0,) * 8, np.float32)}, ValueError, "scale has shape"),
    ]:
        call |= repair
        assert_refused(kind, words, ops.quant_max, **call)


@pytest.mark.parametrize("scale", [2, 2.0, np.float32(2)], ids=repr)
def test_only_cpu_takes_a_scalar_scale(scale):
    assert_same(ops.quant_max(ONE, scale).y, [2], ml_dtypes.float8_e5m2)
    assert_refused(ValueError, "scale", ops.quant_max, ONE, scale, arch="ascend950")


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (2, 3), (1,) * 9], ids=str)
@pytest.mark.parametrize("dtype", INPUTS)
def test_shapes_and_an_unscaled_amax(shape, dtype):
    y, amax = ops.quant_max(np.full(shape, -3, dtype), np.float32([2]))
    assert_same(y, np.full(shape, -6), ml_dtypes.float8_e5m2)
    assert_same(amax, [0 if 0 in shape else 3], dtype)


@pytest.mark.parametrize("dtype", INPUTS)
def test_any_nan_makes_amax_nan(dtype):
    for position in (0, 40, 99):
        x = np.full(100, inf, dtype)
        x[position] = nan
        assert_same(ops.quant_max(x, ONE).amax, [nan], dtype)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("mode", ["rint", "round", "hybrid", "floor"])
def test_pairings_of_format_and_mode(name, mode):
    valid = ["round", "hybrid"] if name == "hifloat8" else ["rint"]
    if mode in valid:
        assert ops.quant_max(ONE, ONE, mode, name).y.dtype == name.replace("hifloat8", "uint8")
    else:
        assert_refused(ValueError, ".*".join(valid), ops.quant_max, ONE, ONE, mode, name)


@pytest.mark.parametrize("arch", ["cpu", "ascend950"])
@pytest.mark.parametrize("name", FORMATS)
def test_y_is_finite_by_each_name_of_a_format(arch, name):
    mode, numbers, top = FORMATS[name]
    x = np.float32([1e9, inf, -1e9, -inf, nan, -nan])
    for spelling in [name, *numbers, np.int64(numbers[0])]:
        assert codes(x, mode, spelling, arch=arch).tolist() == [top] * 2 + [top + 128] * 2 + [0, 0]
    assert codes(np.float32([-inf]), mode, name, np.float32([0]), arch).tolist() == [0]


@pytest.mark.parametrize("number", [0, 1, 22, 25, 33, 37, 289, 293])
def test_other_numbers_are_refused(number):
    assert_refused(TypeError, "dst_dtype", ops.quant_max, ONE, ONE, "rint", number)


@pytest.mark.parametrize("dtype", INPUTS)
@pytest.mark.parametrize(("name", "largest"), [("float8_e5m2", 57344), ("float8_e4m3fn", 448)])
@pytest.mark.parametrize("scale", [1, -0.3])
def test_rint_equals_ml_dtypes(dtype, name, largest, scale):
    x, scale = samples(dtype), np.float32([scale])
    expected = finite_product(x, scale, largest).astype(name)
    assert_same(ops.quant_max(x, scale, "rint", getattr(ml_dtypes, name)).y, expected, name)


@pytest.mark.parametrize("dtype", INPUTS)
@pytest.mark.parametrize("scale", [1, -0.3])
def test_round_equals_en_dtypes(dtype, scale):
    hifloat8 = pytest.importorskip("en_dtypes").hifloat8
    x, scale = samples(dtype), np.float32([scale])
    expected = finite_product(x, scale, 32768).astype(hifloat8).view(np.uint8)
    assert_same(ops.quant_max(x, scale, "round", "hifloat8").y, expected, np.uint8)


def test_en_dtypes_type_is_returned_only_when_passed():
    hifloat8 = pytest.importorskip("en_dtypes").hifloat8
    for given, dtype in [(hifloat8, hifloat8), ("hifloat8", np.uint8), (34, np.uint8)] * 2:
        y = ops.quant_max(ONE, ONE, "round", given).y
        assert (y.dtype, y.tobytes()) == (np.dtype(dtype), b"\x08")


@pytest.mark.parametrize("mode", ["round", "hybrid"])
def test_hifloat8_equals_the_table(mode):
    table = Path(__file__).parents[1] / "data" / "hifloat8_rounding.csv"
    rows = list(csv.DictReader(table.read_text().splitlines()))
    x = np.uint32([int(row["float32_bits"], 16) for row in rows]).view(np.float32)
    assert len(rows) > 200
    assert codes(x, mode, "hifloat8").tolist() == [int(row[mode], 16) for row in rows]


def test_hybrid_moves_16_to_20():
    assert codes(np.float32([16, 20]), "round", "hifloat8").tolist() == [0x40, 0x41]
    assert codes(np.float32([16]), "hybrid", "hifloat8").tolist() == [0x41]


def test_the_product_is_rounded_to_float32_first():
    scale = float.fromhex("0x1.0f7844p+0")
    y = ops.quant_max(np.float32([1.001953125]), scale, "rint", "float8_e4m3fn").y
    assert_same(y, [1], ml_dtypes.float8_e4m3fn)


def test_subnormal_ties():
    x = np.float32([1, 3, 15, -0.5]) / 1024
    assert codes(x, "rint", "float8_e4m3fn").tolist() == [0x00, 0x02, 0x08, 0x80]


@pytest.mark.parametrize("arch", ["cpu", "ascend950"])
def test_no_round_mode_is_a_bad_value_and_not_a_missing_one(arch):
    x = np.float32([1])
    assert_refused(TypeError, "round_mode", ops.quant_max, x, x, None, arch=arch, status=161002)
    assert_refused(TypeError, "x is", ops.quant_max, None, x, None, arch=arch, status=161001)
