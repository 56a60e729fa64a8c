"""The quantized formats, byte for byte against torchao and gguf."""

import re
from pathlib import Path

import gguf
import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, int4

import opgen
from opgen import ops

torch = pytest.importorskip("torch")
mx = pytest.importorskip("torchao.prototype.mx_formats.mx_tensor")
nvfp4 = pytest.importorskip("torchao.prototype.mx_formats.nvfp4_tensor")
affine = pytest.importorskip("torchao.quantization.quant_primitives")

PAGE = Path(__file__).parents[2] / "docs" / "quantized-formats.md"
MODES = {"floor": mx.ScaleCalculationMode.FLOOR, "ceil": mx.ScaleCalculationMode.RCEIL}
WIDE = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
GGUF = pytest.mark.parametrize("name", ["q8_0", "q4_0"])


def weights():
    """Rows at many scales, rows with outliers, and rows of quarters, which have ties."""
    random = np.random.default_rng(0)
    normal = random.standard_normal((128, 512)) * 10 ** random.uniform(-6, 3, (128, 1))
    quarters = random.integers(-24, 25, (64, 512)) / 4
    return np.concatenate([normal, random.standard_t(2, (64, 512)), quarters], dtype=np.float32)


def tensor(dtype=torch.float32):
    return torch.from_numpy(weights()).to(dtype)


def raw(array):
    if isinstance(array, torch.Tensor):
        array = array.contiguous().view(torch.uint8).numpy()
    return array.view(np.uint8)


def assert_same(ours, theirs):
    np.testing.assert_array_equal(raw(ours), raw(theirs), strict=True)


@WIDE
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("element", ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"])
def test_mx(dtype, mode, element):
    x, is_packed = tensor(dtype), element == "float4_e2m1fn"
    x[0, :32] = 0
    theirs = getattr(torch, element + "_x2" * is_packed)
    scale, y = mx.to_mx(x, theirs, 32, MODES[mode])
    ours = ops.mx_quant(x, element, mode)
    assert_same(ours.scale, scale)
    assert_same(ops.pack4(ours.y) if is_packed else ours.y, y)
    assert_same(ops.mx_dequant(*ours, dtype), mx.to_dtype(y, scale, theirs, 32, dtype))


@pytest.mark.parametrize("block", [32, 128])
def test_blocks(block):
    x = tensor()
    scale = affine._choose_scale_float8(x, [block, block])
    y = affine._quantize_affine_float8(x, scale)
    ours = ops.block_quant(x, block)
    assert_same(ours.scale, scale)
    assert_same(ours.y, y)
    for dtype in (torch.float32, torch.bfloat16):
        expected = affine._dequantize_affine_float8(y, scale, dtype)
        assert_same(ops.block_dequant(*ours, block, dtype), expected)


def test_short_blocks():
    x = np.ones((130, 3), np.float32)
    x[-2:] = 896
    y, scale = ops.block_quant(x)
    assert_same(scale, np.float32([[1 / 448], [2]]))
    assert_same(ops.block_dequant(y, scale), x)


@WIDE
@pytest.mark.parametrize("factor", [1, 1e-3])
def test_nvfp4(dtype, factor):
    x = tensor(dtype)
    x[0, :16] = 0
    whole = nvfp4.per_tensor_amax_to_scale(x.abs().max()) * factor
    scale, y = nvfp4.nvfp4_quantize(x, 16, whole)
    ours = ops.nvfp4_quant(x, whole)
    assert_same(ours.scale, scale)
    assert_same(ours.y, y)
    theirs = nvfp4.NVFP4Tensor.to_nvfp4(x, per_tensor_scale=whole)
    assert_same(ops.nvfp4_dequant(*ours, whole, dtype), theirs.dequantize(dtype))


@pytest.mark.parametrize("whole", [0.0, 1e-4, 1.0])
def test_nvfp4_gives_zeros_back(whole):
    y, scale = ops.nvfp4_quant(np.zeros(16, np.float32), whole)
    assert np.isfinite(scale).all()
    assert_same(ops.nvfp4_dequant(y, scale, whole), np.zeros(16, np.float32))


@GGUF
@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16, np.float64])
def test_gguf(name, dtype):
    x, kind = weights().astype(dtype), gguf.GGMLQuantizationType[name.upper()]
    x[0, :64], x[0, 32] = 0, -0.0
    y = gguf.quantize(x, kind)
    assert_same(getattr(ops, f"{name}_quant")(x), y)
    matrix = gguf.dequantize(y, kind)
    assert_same(getattr(ops, f"{name}_dequant")(y), matrix)
    vectors = weights()[-3:]
    error = abs(getattr(ops, f"{name}_matvec")(y, vectors) - vectors.astype(float) @ matrix.T)
    assert (error <= 512 * 2**-24 * (abs(vectors) @ abs(matrix).T)).all()


@GGUF
def test_a_gguf_file_holds_our_blocks(name, tmp_path):
    x, kind = weights(), gguf.GGMLQuantizationType[name.upper()]
    writer = gguf.GGUFWriter(tmp_path / "a.gguf", "llama")
    writer.add_tensor("weight", getattr(ops, f"{name}_quant")(x), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    (found,) = gguf.GGUFReader(tmp_path / "a.gguf").tensors
    assert list(found.shape) == [512, 256]
    expected = gguf.dequantize(gguf.quantize(x, kind), kind)
    assert_same(getattr(ops, f"{name}_dequant")(found.data), expected)


def test_a_square_matrix_is_scaled_by_rows():
    x = np.float32([[448, 2], [-3, 896]])
    assert_same(ops.dynamic_dequant(*ops.dynamic_quant(x)), x)


def test_packing():
    assert ops.pack4(np.array([1, -2, 7], int4)).tolist() == [0xE1, 0x07]
    packed = torch.arange(256, dtype=torch.uint8).reshape(4, 64)
    codes = mx.unpack_uint4(packed)
    assert_same(ops.unpack4(packed, "uint8", 128), codes)
    assert_same(ops.pack4(codes), packed)
    values = ops.unpack4(packed.numpy(), float4_e2m1fn, 128)
    assert_same(values.astype(np.float32), mx.f4_unpacked_to_f32(codes))
    for dtype in ("int4", "float4_e2m1fn"):
        assert_same(ops.pack4(ops.unpack4(packed, dtype, 128)), packed)


def test_only_packed_inputs_take_torchs_packed_dtype():
    y, scale = ops.nvfp4_quant(tensor(), 1.0)
    pairs, expected = y.view(torch.float4_e2m1fn_x2), ops.nvfp4_dequant(y, scale, 1.0)
    for _ in range(2):  # The second call may be cached.
        assert_same(ops.unpack4(pairs, "float4_e2m1fn", 512), mx.unpack_uint4(y))
        assert_same(ops.nvfp4_dequant(pairs, scale, 1.0), expected)
    assert_same(torch.vmap(ops.nvfp4_dequant, (0, 0, None))(pairs, scale, 1.0), expected)
    for refused in (ops.pack4, ops.q4_0_dequant):
        with pytest.raises(opgen.OpError, match="two codes a byte"):
            refused(pairs)


def test_where_blocks_differ_from_torchao():
    zeros = torch.zeros(2, 2)
    scale = affine._choose_scale_float8(zeros, [2, 2])
    assert scale == 0 and affine._quantize_affine_float8(zeros, scale).isnan().all()
    y, scale = ops.block_quant(zeros)
    assert scale == 1 and not y.float().any()
    ones = torch.ones(2, 2, dtype=torch.bfloat16)
    assert affine._choose_scale_float8(ones, [2, 2]) == torch.tensor(1 / 448).bfloat16()
    assert ops.block_quant(ones).scale == torch.tensor(1 / 448)


def test_where_nvfp4_differs_from_torchao():
    assert nvfp4.nvfp4_quantize(torch.zeros(1, 16), 16, torch.tensor(0.0))[0].isnan()
    x = torch.full((1, 16), torch.nan)
    (scale, y), ours = nvfp4.nvfp4_quantize(x, 16, torch.tensor(1.0)), ops.nvfp4_quant(x, 1.0)
    assert scale.isnan() and ours.scale.isnan() and y.any() and not ours.y.any()


@pytest.mark.parametrize(
    ("mode", "value", "ours", "theirs"),
    [
        ("floor", 2.0**-126, (2, 2.0**-127), (1, 2.0**-127)),
        ("ceil", 2.0**-126, (2, 2.0**-127), (0, 2.0**-127)),
        ("floor", torch.inf, (448, 2.0**127), (448, 2.0**120)),
        ("ceil", (448 + 2**-15) * 2.0**-20, (224, 2.0**-19), (448, 2.0**-20)),
    ],
)
def test_where_mx_differs_from_torchao(mode, value, ours, theirs):
    x = torch.full((32,), value)
    scale, y = mx.to_mx(x, torch.float8_e4m3fn, 32, MODES[mode])
    assert (y[0].item(), scale.item()) == theirs
    y, scale = ops.mx_quant(x, scale_mode=mode)
    assert (y[0].item(), scale.item()) == ours


def test_the_page_runs():
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)), names)
    assert names["scale"].shape == (256, 16) and names["packed"].shape == (256, 256)
    assert abs(names["close"] - names["weight"]).max() < 0.2
