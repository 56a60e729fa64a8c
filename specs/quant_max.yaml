doc: |
  Scale `x` to an 8-bit float format and find its largest magnitude, in one pass.

  `y` is `float32(x) * scale`, rounded to float32 and then once more to `dst_dtype`. It is always
  finite: overflow and inf give the largest value with their sign, and NaN gives code 0x00.
  `amax` is the largest `|x|`, unscaled; it is NaN if any element is, and 0 for an empty `x`.
  `round_mode` is `rint` for the two float8 formats, and `round` or `hybrid` for hifloat8, whose
  `y` holds uint8 codes unless `en_dtypes.hifloat8` itself was passed.
  Mode `hybrid` is repeatable, but it can move an exact value: 16 becomes 20.
archs: [cpu, ascend950]
inputs:
  x: T
  scale: float32[1]
attrs:
  round_mode: enum(rint, round, hybrid) = rint
  dst_dtype: D = float8_e5m2
outputs:
  y: D
  amax: T[1]
dtypes:
  T: [float16, bfloat16, float32]
  D: [float8_e5m2, float8_e4m3fn, hifloat8]
aliases:  # the ACL enum, torch_npu's and torch's
  dst_dtype:
    float8_e5m2: [35, 291, 23]
    float8_e4m3fn: [36, 292, 24]
    hifloat8: [34, 290]
axis: all
require:
  - check: round_mode is not None or x is None or scale is None
    error: round_mode is required, got None
    status: 161002
  - check: D == hifloat8 or round_mode == rint
    error: round_mode is {round_mode}; {D} accepts only rint
  - check: D != hifloat8 or round_mode != rint
    error: round_mode is {round_mode}; hifloat8 accepts round and hybrid
  - check: arch == cpu or 1 <= x.ndim <= 8
    error: x has rank {x.ndim}; accepted are 1 to 8
  - check: arch == cpu or scale.ndim == 1
    error: scale has shape {scale.shape}; accepted is (1,)
body: |
  scaled = x * scale
  y = cast(0 if isnan(scaled) else scaled, D, round=round_mode, saturate=True)
  amax = reduce_max(abs(x), initial=0)
test:
  reference: |
    product = round_to(x * scale.reshape(()), float32)
    y = round_to(np.where(np.isnan(product), 0, product), D, round_mode, saturate=True)
    amax = np.abs(x).max(initial=0).reshape(1)
  peers:
    numpy: |
      scaled = np.nan_to_num(np.atleast_1d(x).astype(np.float32, copy=False) * scale, copy=False)
      y = np.clip(scaled, -largest(D), largest(D), out=scaled).astype(D).reshape(x.shape)
      amax = np.abs(x).max(initial=0).reshape(1)
    torch: |
      y = (x.float() * scale).nan_to_num_().clamp_(-largest(D), largest(D)).to(D).reshape(x.shape)
      amax = x.abs().amax().reshape(1) if x.numel() else x.new_zeros(1)
    jax: |
      scaled = jnp.nan_to_num(x.astype(jnp.float32) * scale)
      y = jnp.clip(scaled, -largest(D), largest(D)).astype(D).reshape(x.shape)
      amax = jnp.abs(x).max(initial=0).reshape(1)
  examples:
    - quant_max(float32([1, -3, 1e9]), 2.0) == (float8_e5m2([2, -6, 57344]), float32([1e9]))
    - quant_max(float16([nan, -inf]), 1.0, "rint", float8_e4m3fn) == (float8_e4m3fn([0, -448]), float16([nan]))
    - quant_max(float32([16]), 1.0, "hybrid", "hifloat8") == (hifloat8([20]), float32([16]))
    - raises(ValueError, quant_max(float32([1]), 1.0, "round"))
