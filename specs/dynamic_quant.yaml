doc: |
  Quantize each row along the last axis by its own largest magnitude, `amax`.

  `scale` is `amax / largest(dtype)` as a float32, one for each row. A subnormal one is rounded up,
  so that the row still fits, and that of an empty or all-zero row is 1. One too large for float32
  saturates. `y` is `x / scale`, found in float32 (float64 for a float64 `x`), rounded to `dtype`
  with ties to even, and saturated.
  A NaN makes its row's `scale` and `y` NaN. An inf makes `scale` inf, so `y` is NaN there and 0 in
  the rest of the row. In int8, NaN and -0 become 0; the floats keep them.
inputs: {x: T}
attrs: {dtype: Q = float8_e4m3fn}
outputs: {y: Q, scale: float32}
dtypes:
  T:
    cpu: [floats]
    ascend910, ascend310p, ascend910b, ascend950: [native_halves]
  Q: [float8_e4m3fn, float8_e5m2, int8]
max_rank: {ascend: 8}
axis: -1
body: |
  amax = reduce_max(abs(x), initial=0)
  step = float32(min(amax / largest(Q), largest(float32))) if isfinite(amax) else float32(amax)
  is_short = step < 2.0**-126 and float64(step) * largest(Q) < amax
  scale = 1 if amax == 0 else bitcast(bitcast(step, int32) + is_short, float32)
  y = cast(x / scale, Q, round="rint", saturate=True)
test:
  reference: |
    top = {"float8_e4m3fn": 448, "float8_e5m2": 57344, "int8": 127}[Q.name]
    ratio = exact_divide(np.abs(x).max(axis=-1, keepdims=True, initial=0), top)
    steps = np.where(ratio < 2.0**-126, rounded(ratio, float32, "ceil"), rounded(ratio, float32))
    steps[steps == 0] = 1
    steps[np.isinf(steps) & np.isfinite(ratio)] = np.finfo(np.float32).max
    quotient = rounded(exact_divide(x, steps), float64 if T == float64 else float32)
    y, scale = round_to(quotient, Q, "rint", saturate=True), steps[..., 0]
  peers:
    numpy: |
      top = largest(Q)
      wide = np.atleast_1d(x).astype(np.float64 if T == np.float64 else np.float32, copy=False)
      peak = np.abs(wide).max(axis=-1, keepdims=True, initial=0)
      steps = (peak / top).astype(np.float32)
      steps[(steps < 2.0**-126) & (steps * np.float64(top) < peak)] += np.float32(2.0**-149)
      steps[steps == 0] = 1
      scaled = wide / steps
      if Q == np.int8:
          np.rint(scaled, out=scaled)
      y = np.clip(scaled, -top - (Q == np.int8), top, out=scaled).astype(Q).reshape(x.shape)
      scale = steps.reshape(x.shape[:-1])
    torch: |
      top, work = largest(Q), torch.promote_types(T, torch.float32)
      peak = x.abs().amax(-1, keepdim=True) if x.numel() else x.new_zeros(*x.shape[:-1], 1)
      steps = (peak.to(work) / top).float()
      steps.masked_fill_(steps == 0, 1)
      scaled = x / steps
      y = (scaled.round_().clamp_(-128, 127) if Q == torch.int8 else scaled.clamp_(-top, top)).to(Q)
      scale = steps.squeeze(-1)
    jax: |
      top, wide = largest(Q), jnp.atleast_1d(x).astype(jnp.promote_types(T, jnp.float32))
      steps = (jnp.abs(wide).max(axis=-1, keepdims=True, initial=0) / top).astype(jnp.float32)
      steps = jnp.where(steps == 0, 1, steps)
      scaled = jnp.rint(wide / steps) if Q == jnp.int8 else wide / steps
      y = jnp.clip(scaled, -top - (Q == jnp.int8), top).astype(Q).reshape(x.shape)
      scale = steps.reshape(x.shape[:-1])
  examples:
    - dynamic_quant(float32([[896, -34], [0, -0.0]])) == (float8_e4m3fn([[448, -16], [0, -0.0]]), float32([2, 1]))
    - dynamic_quant(float16([-254, 3, 5]), int8) == (int8([-127, 2, 2]), float32(2))
    - dynamic_quant(float32([[nan, 1], [inf, -1]])) == (float8_e4m3fn([[nan, nan], [nan, -0.0]]), float32([nan, inf]))
    - dynamic_quant(float32([1e-45, 0]), float8_e5m2) == (float8_e5m2([1, 0]), float32(1e-45))
    - dynamic_quant(float32([180 * 2**-149]), int8) == (int8([90]), float32(2**-148))
    - dynamic_quant(float64([1e300, -2**128, 1]), int8) == (int8([127, -1, 0]), float32(3.4028235e38))
    - dynamic_quant(float32([[], []])).scale == float32([1, 1])
