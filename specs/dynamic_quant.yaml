doc: |
  Quantize each row along the last axis by its own largest magnitude, `amax`.

  `scale` is `amax / largest(dtype)` as a float32, one for each row. It is 1 where that is 0: for a
  row that is empty, all zeros, or so small that the quotient underflows. `y` is `x / scale`, found
  in float32 (float64 for a float64 `x`), rounded to `dtype` with ties to even, and saturated.
  A NaN makes its row's `scale` and `y` NaN. An inf makes `scale` inf, so `y` is NaN there and 0 in
  the rest of the row. In int8, NaN and -0 become 0; the floats keep them.
archs: [cpu]
inputs: {x: T}
attrs: {dtype: Q = float8_e4m3fn}
outputs: {y: Q, scale: float32}
dtypes:
  T: [floats]
  Q: [float8_e4m3fn, float8_e5m2, int8]
axis: -1
body: |
  step = float32(reduce_max(abs(x), initial=0) / largest(Q))
  scale = 1 if step == 0 else step
  y = cast(x / scale, Q, round="rint", saturate=True)
test:
  reference: |
    top = {"float8_e4m3fn": 448, "float8_e5m2": 57344, "int8": 127}[Q.name]
    steps = rounded(exact_divide(np.abs(x).max(axis=-1, keepdims=True, initial=0), top), float32)
    steps[steps == 0] = 1
    quotient = rounded(exact_divide(x, steps), float64 if T == float64 else float32)
    y, scale = round_to(quotient, Q, "rint", saturate=True), steps[..., 0]
  peers:
    numpy: |
      top = largest(Q)
      wide = np.atleast_1d(x).astype(np.float64 if T == np.float64 else np.float32, copy=False)
      steps = (np.abs(wide).max(axis=-1, keepdims=True, initial=0) / top).astype(np.float32)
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
    - dynamic_quant(float32([1e-45, 0]), float8_e5m2) == (float8_e5m2([0, 0]), float32(1))
    - dynamic_quant(float32([[], []])).scale == float32([1, 1])
