doc: |
  Undo `nvfp4_quant`: each packed element, times the product of its block's `scale` and `global_scale`.

  Both products are found in float32, and the result is then rounded to `dtype`. A NaN `scale` makes its
  block NaN, overflow gives inf, and an empty `y` gives an empty result. `y` may be a tensor of
  `torch.float4_e2m1fn_x2`.
archs: [cpu]
inputs:
  y: uint8[..., 8 * blocks]
  scale: float8_e4m3fn[..., blocks]
  global_scale: float32[1]
packed: [y]
attrs: {dtype: D = float32}
outputs:
  x: D[..., 16 * blocks]
dtypes:
  D: [floats]
body: |
  code[..., j] = y[..., j // 2] & 15 if j % 2 == 0 else y[..., j // 2] >> 4
  x[..., j] = bitcast(code[..., j], float4_e2m1fn) * (global_scale * scale[..., j // 16])
test:
  reference: |
    sizes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    values = np.r_[sizes, -sizes][np.stack([y % 16, y // 16], -1)].reshape(*y.shape[:-1], 16 * blocks)
    x = rounded(values * rounded(global_scale.reshape(()) * scale, float32).repeat(16, -1), float32)
  peers:
    numpy: |
      sizes = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6])
      values, byte = np.r_[sizes, -sizes], np.arange(256)
      pairs = np.stack([values[byte & 15], values[byte >> 4]], -1).take(y, 0)
      steps = np.asarray(global_scale, np.float32).reshape(()) * scale.astype(np.float32)
      x = pairs.reshape(*y.shape[:-1], scale.shape[-1], 16) * steps[..., None]
      x = x.reshape(*x.shape[:-2], 2 * y.shape[-1]).astype(D, copy=False)
    torch: |
      values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
      pairs = F.embedding(y.int(), torch.cartesian_prod(values, values).flip(-1))
      steps = torch.as_tensor(global_scale, dtype=torch.float32).reshape(()) * scale.float()
      x = (pairs.reshape(*y.shape[:-1], scale.shape[-1], 16) * steps[..., None]).flatten(-2).to(D)
  examples:
    - nvfp4_dequant(uint8([0x97, 0x64] + [0] * 6), float8_e4m3fn([4]), 0.5) == float32([12, -1, 4, 8] + [0] * 12)
    - nvfp4_dequant(uint8([0] * 8), float8_e4m3fn([2**-6]), 0.0, bfloat16) == bfloat16([0] * 16)
    - nvfp4_dequant(uint8([0] * 8 + [0xF7] * 8), float8_e4m3fn([nan, 448]), 100.0, float16) == float16([nan] * 16 + [inf, -inf] * 8)
    - raises(ValueError, nvfp4_dequant(uint8([0] * 16), float8_e4m3fn([1]), 1.0))
