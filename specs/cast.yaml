doc: |
  Convert `x` to `dtype`, rounding once. `src_dtype` reads plain unsigned codes as that format.

  The default mode is `rint`; `trunc` to an integer; `round` to hifloat8. Overflow gives inf, or NaN
  if the format has no inf, or else its largest value. Integers wrap; a float clamps to an integer.
  `saturate` clamps all of these, and inf. NaN and -0 stay if the format has them, else are 0 (but
  NaN is a true bool, and float8_e8m0fnu has no zero). An empty `x` gives an empty result.
archs: [cpu]
inputs: {x: S}
attrs: {dtype: D, round_mode: "enum(rint, round, floor, ceil, trunc, hybrid) = None", saturate: bool = False, src_dtype: S = None}
outputs: {y: D}
grad: [x]
dtypes:
  S: &all [bool, ints, floats, float8_e4m3fn, float8_e5m2, hifloat8, float8_e8m0fnu, float4_e2m1fn, int4]
  D: *all
compute: >  # Common pairs have their own kernels. The rest share a type that holds them exactly.
  S if bits(S) == 64 or round_mode is None and (S in floats or S in (int8, uint8, int32) and D in ints
    or S in (int8, uint8, int32, float8_e4m3fn, float8_e5m2) and D in floats)
  else float32 if is_float(S) else (float32 if is_float(D) else int32) if bits(S) <= 16
  else float64 if is_float(D) else int64
dynamic: [round_mode]
require: [{check: round_mode != hybrid or D == hifloat8, error: "round_mode is hybrid, which is for hifloat8, not {D}"}]
body: y = cast(x, D, round=round_mode, saturate=saturate)
special:
  - when: round_mode in (None, rint) and not saturate
    body: y = cast(x, D, round=None if round_mode is None else "rint")
  - when: round_mode in (None, rint)
    body: y = cast(x, D, round=None if round_mode is None else "rint", saturate=True)
test:
  reference: y = round_to(x, D, round_mode, saturate)
  peers:
    numpy: |
      if round_mode is not None or saturate:
          raise NotImplementedError("astype has no rounding modes and does not saturate")
      if out is None:
          y = np.asarray(x).astype(D)
      else:
          np.copyto(out, x if out.dtype == D else x.astype(D), casting="unsafe")
          y = out
    torch: |
      if round_mode is not None or saturate:
          raise NotImplementedError("Tensor.to has no rounding modes and does not saturate")
      y = x.to(D, copy=True) if out is None else out.copy_(x if out.dtype == D else x.to(D))
    jax: |
      if round_mode is not None or saturate:
          raise NotImplementedError("astype has no rounding modes and does not saturate")
      y = jnp.astype(x, D, copy=True)
  examples:
    - cast(float32([1.5, -2.5, 1e9, nan]), int8) == int8([1, -2, 127, 0])
    - cast(float32([1.5, -2.5]), int8, "round") == int8([2, -3])
    - cast(int32([200, -1]), int8) == int8([-56, -1])
    - cast(int32([200, -1]), uint8, saturate=True) == uint8([200, 0])
    - cast(float32([17, 19, 500, -0.0]), float8_e4m3fn) == float8_e4m3fn([16, 20, nan, -0.0])
    - cast(float32([500, -inf, nan]), float8_e4m3fn, saturate=True) == float8_e4m3fn([448, -448, nan])
    - cast(int64([2049, -2049]), float16, "ceil") == float16([2050, -2048])
    - cast(1 + 2**-8 + 2**-40, bfloat16) == bfloat16(1.0078125)
    - cast(uint8([0x08, 0xEF]), float32, src_dtype="hifloat8") == float32([1, -inf])
    - raises(ValueError, cast(float32([1]), float16, "hybrid"))
