# torchao's own functions for the formats. Each runs both eagerly and under torch.compile.

mx_quant: |
  from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_mx
  mode = ScaleCalculationMode.FLOOR if scale_mode == "floor" else ScaleCalculationMode.RCEIL
  scale, y = to_mx(x, Q, 32, mode)
mx_dequant: |
  from torchao.prototype.mx_formats.mx_tensor import to_dtype
  x = to_dtype(y, scale, y.dtype, 32, D)
nvfp4_quant: |
  from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize
  scale, y = nvfp4_quantize(x, 16, global_scale.reshape(()))
nvfp4_dequant: |
  from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor
  x = NVFP4Tensor(y, scale, 16, D, global_scale.reshape(())).dequantize(D)
block_quant: |
  from torchao.quantization.quant_primitives import _choose_scale_float8, _quantize_affine_float8
  if x.shape[0] % block or x.shape[1] % block:
      raise NotImplementedError("it takes only whole blocks")
  scale = _choose_scale_float8(x, [block, block])
  y = _quantize_affine_float8(x, scale)
block_dequant: |
  from torchao.quantization.quant_primitives import _dequantize_affine_float8
  if y.shape[0] % block or y.shape[1] % block:
      raise NotImplementedError("it takes only whole blocks")
  x = _dequantize_affine_float8(y, scale, D)
dynamic_quant: |
  from torchao.quantization.quant_primitives import _choose_scale_float8, _quantize_affine_float8
  if not Q.is_floating_point:
      raise NotImplementedError("its int8 scale is another one")
  scale = _choose_scale_float8(x, [1, x.shape[-1]], Q)
  y = _quantize_affine_float8(x, scale, Q)
dynamic_dequant: |
  from torchao.quantization.quant_primitives import _dequantize_affine_float8
  x = _dequantize_affine_float8(y, scale[:, None], D)
quantize_linear: |
  from torchao.quantization.quant_primitives import quantize_affine
  y = quantize_affine(x, x.shape, scale, zero_point, Q)
dequantize_linear: |
  from torchao.quantization.quant_primitives import dequantize_affine
  y = dequantize_affine(x, x.shape, scale, zero_point, x.dtype, output_dtype=D)
pack4: |
  from torchao.prototype.mx_formats.kernels import pack_uint4
  y = pack_uint4(x)
unpack4: |
  from torchao.prototype.mx_formats.kernels import unpack_uint4
  x = unpack_uint4(y)
