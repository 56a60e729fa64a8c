doc: |
  Undo `quantize_linear`: `(x - zero_point) * scale`.

  The three inputs broadcast. The arithmetic is in float32, or in float64 if `scale` or `dtype` is
  float64 or `x` is int32, so a difference of integers never wraps. An integer `zero_point` of up to
  2^53 is not rounded first. The product is then rounded to `dtype`.
  NaN, inf and the sign of zero follow IEEE 754: overflow gives inf, and `0 * inf` NaN.
  A Python `scale` counts as float32 unless `dtype` is float64. Empty inputs give an empty result.
  `src_dtype` reads an `x` of plain uint8 codes, one a byte, as that format; `zero_point` is
  always read by its own dtype.
archs: [cpu]
inputs: {x: Q, scale: S, zero_point: Z = None}
attrs: {dtype: D = float32, src_dtype: Q = None}
outputs: {y: D}
grad: [scale]
dtypes:
  Q: [int8, uint8, int16, uint16, int32, int4, float8_e4m3fn, float8_e5m2, hifloat8, float8_e8m0fnu, float4_e2m1fn]
  S: [floats]
  Z: [ints, int4, floats, float8_e4m3fn, float8_e5m2, float4_e2m1fn]
  D: [floats]
compute:
  Q: float64 if float64 in (S, D) or Q == int32 else Q
  S: float64 if float64 in (S, D) else float32
  Z: float64 if float64 in (S, D) or Q == int32 or (is_integer(Z) and bits(Z) >= 32) else float32
body: |
  steps = x if zero_point is None else x - zero_point
  y = (steps if zero_point is None or Q == int32 else cast_like(steps, scale)) * scale
special:
  # A Python integer is checked at the call, so it needs no wider sum.
  - when: Z == int64 and zero_point.dtype is None
    dtypes: {Z: float32}
test:
  reference: |
    work = float64 if float64 in (S, D) or Q == int32 else float32
    steps = x if zero_point is None else rounded(rounded(exact_fma(zero_point, -1, x), float64), work)
    y = rounded(exact_fma(steps, scale, -0.0), work)
  peers:
    numpy: |
      work = np.float64 if np.float64 in (S, D) or Q == np.int32 else np.float32
      steps = x.astype(work)
      if zero_point is not None:
          steps = steps - np.asarray(zero_point).astype(work, copy=False)
      reuse = steps if np.ndim(steps) and np.broadcast(steps, scale).shape == steps.shape else None
      y = np.multiply(steps, scale, out=reuse).astype(D, copy=False)
    torch: |
      work = torch.float64 if torch.float64 in (S, D) or Q == torch.int32 else torch.float32
      steps = x.to(work)
      if zero_point is not None:
          steps = steps - torch.as_tensor(zero_point, dtype=work)
      y = (steps * torch.as_tensor(scale, dtype=work)).to(D)
    jax: |
      work = jnp.float64 if jnp.float64 in (S, D) or Q == jnp.int32 else jnp.float32
      steps = x.astype(work)
      if zero_point is not None:
          steps = steps - jnp.asarray(zero_point, work)
      y = (steps * jnp.asarray(scale, work)).astype(D)
  examples:
    - dequantize_linear(uint8([0, 128, 255]), 0.5, 128) == float32([-64, 0, 63.5])
    - dequantize_linear(int8([-128]), 1.0, int8([127]), float16) == float16([-255])
    - dequantize_linear(int4([[1, 1], [-8, 7]]), float32([2, 0.25])) == float32([[2, 0.25], [-16, 1.75]])
    - dequantize_linear(float8_e5m2([-0.0, inf, nan, 1.5]), 2.0) == float32([-0.0, inf, nan, 3])
    - dequantize_linear(int32([2**30 + 1]), 3.0, 2**30) == float32([3])
    - dequantize_linear(uint8([13, 7, 2]), 1.0, src_dtype=float4_e2m1fn) == float32([-3, 6, 1])
    - dequantize_linear(int8([1]), 1.0, int32([2**24 + 1])) == float32([-2**24])
    - raises(TypeError, dequantize_linear(float32([1]), 1.0))
