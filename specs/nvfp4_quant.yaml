doc: |
  Quantize to NVFP4: each 16 elements of the last axis share an fp8 scale, and are packed as by `pack4`.

  A block's `scale` is its largest magnitude over 6 and over `global_scale`, held between 2^-6 and 448.
  So the usual `global_scale` is the largest magnitude of all over `6 * 448`. An element is
  `x * (1 / global_scale / scale)`, rounded to float4_e2m1fn with ties to even, and saturated. All of
  that is in float32. A block of zeros has the scale 2^-6, even if `global_scale` is 0, and one with an
  inf has 448. A NaN makes its block's `scale` NaN and its elements 0. An empty axis has no blocks.
archs: [cpu]
inputs:
  x: T[..., n]
  global_scale: float32[1]
outputs:
  y: uint8[..., n // 2]
  scale: float8_e4m3fn[..., n // 16]
dtypes:
  T: [floats]
require:
  - check: n % 16 == 0
    error: the last axis of x must be a multiple of 16 long, got {n}
body: |
  amax[..., b] = reduce_max(abs(float32(x[..., 16 * b + k])) for k in range(16))
  wanted[..., b] = 0 if amax[..., b] == 0 else amax[..., b] / 6 / global_scale
  scale[..., b] = clamp(wanted[..., b], 2.0**-6, 448)
  inverse[..., b] = 1 / global_scale / scale[..., b]
  code[..., k] = bitcast(float4_e2m1fn(float32(x[..., k]) * inverse[..., k // 16]), uint8)
  y[..., j] = code[..., 2 * j] | code[..., 2 * j + 1] << 4
test:
  reference: |
    blocks, whole = rounded(x, float32).reshape(*x.shape[:-1], n // 16, 16), global_scale.reshape(())
    amax = abs(blocks).max(-1)
    wanted = np.where(amax == 0, 0, rounded(rounded(amax / 6, float32) / whole, float32))
    scale = rounded(np.clip(wanted, 2.0**-6, 448), float8_e4m3fn)
    inverse = rounded(rounded(1 / whole, float32) / scale, float32)
    values = rounded(rounded(blocks * inverse[..., None], float32), float4_e2m1fn).reshape(x.shape)
    codes = np.searchsorted([0, 0.5, 1, 1.5, 2, 3, 4, 6], abs(values)) + 8 * np.signbit(values)
    y = codes[..., ::2] + 16 * codes[..., 1::2]
  domain: {global_scale: [1e-4, 4]}
  peers:
    numpy: |
      import ml_dtypes
      whole = np.asarray(global_scale, np.float32).reshape(())
      blocks = x.astype(np.float32, copy=False).reshape(*x.shape[:-1], x.shape[-1] // 16, 16)
      scale = np.clip(np.abs(blocks).max(-1) / 6 / whole, 2.0**-6, 448).astype(ml_dtypes.float8_e4m3fn)
      scaled = blocks * (1 / whole / scale.astype(np.float32))[..., None]
      codes = scaled.astype(ml_dtypes.float4_e2m1fn).view(np.uint8).reshape(x.shape)
      y = codes[..., ::2] | codes[..., 1::2] << 4
    torch: |
      whole = torch.as_tensor(global_scale, dtype=torch.float32).reshape(())
      blocks = x.float().unflatten(-1, (x.shape[-1] // 16, 16))
      scale = (blocks.abs().amax(-1) / 6 / whole).clamp_(2.0**-6, 448).to(torch.float8_e4m3fn)
      scaled = (blocks * (1 / whole / scale.float())[..., None]).flatten(-2)
      size = scaled.abs()
      steps = torch.where(size < 2, (2 * size).round(), torch.where(size < 4, size.round() + 2, 6 + (size > 5)))
      codes = steps.to(torch.uint8) | scaled.signbit().to(torch.uint8) << 3
      y = codes[..., ::2] | codes[..., 1::2] << 4
  examples:
    - nvfp4_quant(float32([12, -1, 5, 7] + [0] * 12), 0.5) == (uint8([0x97, 0x64] + [0] * 6), float8_e4m3fn([4]))
    - nvfp4_quant(float16([0] * 16), 1.0) == (uint8([0] * 8), float8_e4m3fn([2**-6]))
    - nvfp4_quant(float16([0] * 16), 0.0) == (uint8([0] * 8), float8_e4m3fn([2**-6]))
    - nvfp4_quant(float32([nan] + [1] * 15 + [-inf] + [448] * 15), 1.0) == (uint8([0] * 8 + [0x2F] + [0x22] * 7), float8_e4m3fn([nan, 448]))
    - raises(ValueError, nvfp4_quant(float32([1] * 24), 1.0))
