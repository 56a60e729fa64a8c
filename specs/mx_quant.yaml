doc: |
  Quantize to an OCP Microscaling format: each 32 elements of the last axis share a power of two.

  A block's `scale` is `2 ** (floor(log2(amax)) - emax)`, where `amax` is its largest magnitude and
  `emax` is the largest exponent of `dtype`. With `scale_mode="ceil"` it is the least power of two
  that brings `amax` within `dtype`'s range. Both are held between 2^-127 and 2^127. The last block may
  be short, and an empty axis has none. `y` is `x / scale`, rounded once with ties to even, and
  saturated; zeros keep their sign. A block of zeros has the scale 2^-127, and one with an inf 2^127.
  A NaN makes its block's `scale` and `y` NaN (`y` is 0 in float4_e2m1fn, which has no NaN).
archs: [cpu]
inputs: {x: T}
attrs:
  dtype: Q = float8_e4m3fn
  scale_mode: enum(floor, ceil) = floor
outputs: {y: Q, scale: float8_e8m0fnu}
dtypes:
  T: [floats]
  Q: [float8_e4m3fn, float8_e5m2, float4_e2m1fn]
axis: -1
block: 32
body: |
  emax = 8 if Q == float8_e4m3fn else 15 if Q == float8_e5m2 else 2
  amax = reduce_max(abs(x), initial=0)
  # A subnormal product could round up to the next power of two.
  shrunk = 0 if amax < 2.0 ** (emax - 126) else amax * 2.0 ** -emax
  below = cast(shrunk, float8_e8m0fnu, round="floor", saturate=True)
  is_raised = scale_mode == "ceil" and amax > below * largest(Q) and below < 2.0**127
  scale = 2 * below if is_raised else below
  y = cast(x * (1 / scale), Q, saturate=True)
test:
  reference: |
    amax = np.maximum.reduceat(np.abs(x), np.arange(0, x.shape[-1], 32), axis=-1)
    if scale_mode == "ceil":
        fraction, exponent = np.frexp(amax / largest(Q))
        exponent = exponent - (fraction == 0.5)
    else:
        exponent = np.frexp(amax)[1] - math.frexp(largest(Q))[1]
    scale = np.select(
        [np.isnan(amax), np.isinf(amax), amax == 0],
        [nan, 2.0**127, 2.0**-127],
        np.ldexp(1.0, np.clip(exponent, -127, 127)),
    )
    y = round_to(x / scale[..., np.arange(x.shape[-1]) // 32], Q, saturate=True)
  peers:
    numpy: |
      import ml_dtypes
      top, length = largest(Q), x.shape[-1]
      wide = x.astype(np.float64 if T == np.float64 else np.float32, copy=False)
      if length % 32:
          wide = np.pad(wide, [(0, 0)] * (x.ndim - 1) + [(0, -length % 32)])
      blocks = wide.reshape(*x.shape[:-1], wide.shape[-1] // 32, 32)
      amax = np.abs(blocks).max(axis=-1)
      fraction, exponent = np.frexp(np.maximum(amax, 2.0**-127))
      exponent = exponent - math.frexp(top)[1]
      if scale_mode == "ceil":
          exponent += fraction > math.frexp(top)[0]
      power = np.ldexp(np.float32(1), np.clip(exponent, -127, 127))
      power = np.where(np.isfinite(amax), power, np.minimum(amax, 2.0**127))
      scaled = blocks / power[..., None]
      y = np.clip(scaled, -top, top, out=scaled).reshape(wide.shape)[..., :length].astype(Q)
      scale = power.astype(ml_dtypes.float8_e8m0fnu)
    torch: |
      top, length = largest(Q), x.shape[-1]
      padded = F.pad(x, (0, -length % 32)) if length % 32 else x
      blocks = padded.unflatten(-1, (padded.shape[-1] // 32, 32))
      amax = blocks.abs().amax(-1).to(torch.promote_types(T, torch.float32))
      fraction, exponent = torch.frexp(amax.clamp_min(2.0**-127))
      exponent = exponent - math.frexp(top)[1]
      if scale_mode == "ceil":
          exponent += fraction > math.frexp(top)[0]
      codes = torch.where(amax.isfinite(), exponent.clamp_(-127, 127) + 127, 254 + amax.isnan())
      scale = codes.to(torch.uint8).view(torch.float8_e8m0fnu)
      y = (blocks / scale.float().unsqueeze(-1)).clamp_(-top, top).flatten(-2)[..., :length].to(Q)
    jax: |
      top, length = largest(Q), x.shape[-1]
      wide = x.astype(jnp.promote_types(T, jnp.float32))
      wide = jnp.pad(wide, [(0, 0)] * (x.ndim - 1) + [(0, -length % 32)])
      blocks = wide.reshape(*x.shape[:-1], wide.shape[-1] // 32, 32)
      amax = jnp.abs(blocks).max(axis=-1)
      fraction, exponent = jnp.frexp(jnp.maximum(amax, 2.0**-126))
      exponent = exponent - math.frexp(top)[1]
      if scale_mode == "ceil":
          exponent += fraction > math.frexp(top)[0]
      codes = jnp.where(jnp.isfinite(amax), jnp.clip(exponent, -127, 127) + 127, 254 + jnp.isnan(amax))
      scale = codes.astype(jnp.uint8).view(jnp.float8_e8m0fnu)
      inverse = jnp.where(codes == 255, jnp.nan, jnp.ldexp(jnp.ones_like(amax), 127 - codes))
      y = jnp.clip(blocks * inverse[..., None], -top, top).reshape(wide.shape)[..., :length].astype(Q)
  examples:
    - mx_quant(float32([1, -0.3, -0.0])) == (float8_e4m3fn([256, -80, -0.0]), float8_e8m0fnu([2**-8]))
    - mx_quant(float16([15, 5, 0.4]), float4_e2m1fn) == (float4_e2m1fn([6, 2, 0]), float8_e8m0fnu([2]))
    - mx_quant(float32([0] * 32 + [2**20]), float8_e5m2).scale == float8_e8m0fnu([2**-127, 32])
    - mx_quant(float32([[nan, 1], [inf, 1]])) == (float8_e4m3fn([[nan, nan], [448, 0]]), float8_e8m0fnu([[nan], [2**127]]))
    - mx_quant(float32([[448], [480]]), scale_mode="ceil") == (float8_e4m3fn([[448], [240]]), float8_e8m0fnu([[1], [2]]))
    - mx_quant(float16([15, 5]), float4_e2m1fn, "ceil") == (float4_e2m1fn([4, 1]), float8_e8m0fnu([4]))
    - mx_quant(float32([2**-118 - 2**-142])).scale == float8_e8m0fnu([2**-127])
