doc: |
  Quantize: `rint(x / scale) + zero_point` for an integer `dtype`, `x / scale + zero_point` for a float.

  The three inputs broadcast. The arithmetic is in float32, or in float64 if `x` or `scale` is
  (as is the addition for int32). An integer `zero_point` is exact, and refused past 2^53. The
  result is rounded once to `dtype`, ties to even, and saturates: overflow and inf give the largest
  or lowest value. NaN stays NaN in the 8-bit floats, and is 0 elsewhere. A float zero keeps its sign
  unless a `zero_point` is added. Empty inputs give an empty result.
archs: [cpu]
inputs: {x: T, scale: T, zero_point: Z = None}
attrs: {dtype: Q = int8}
outputs: {y: Q}
promote: by_kind
integers: refused
dtypes:
  T: [floats]
  Z: [ints, int4, floats, float8_e4m3fn, float8_e5m2, float4_e2m1fn]
  Q: [int8, uint8, int16, uint16, int32, int4, float8_e4m3fn, float8_e5m2, float4_e2m1fn]
compute:
  Z: float64 if T == float64 or Q == int32 or bits(Z) == 64 or (is_integer(Z) and bits(Z) == 32) else float32
body: |
  steps = x / scale
  shifted = steps if zero_point is None else (steps if is_float(Q) else rint(steps)) + zero_point
  y = cast(shifted if Q == int32 else cast_like(shifted, steps), Q, round="rint", saturate=True)
special:
  # A Python integer is checked at the call, so it needs no wider sum.
  - when: Z == int64 and zero_point.dtype is None
    dtypes: {Z: float32}
  # As float64, an array is read for integers that would round.
  - when: zero_point is not None and is_integer(Z) and bits(Z) == 64
    dtypes: {Z: float64}
test:
  reference: |
    work = float64 if T == float64 else float32
    steps = rounded(exact_divide(x, scale), work)
    if is_integer(Q):
        steps = np.rint(steps)
    if zero_point is not None:
        steps = rounded(exact_fma(steps, 1, zero_point), float64 if Q == int32 else work)
    y = round_to(steps, Q, "rint", saturate=True)
  peers:
    numpy: |
      steps = np.divide(x, scale, dtype=np.float64 if T == np.float64 else np.float32)[...]
      top = largest(Q)
      whole = isinstance(top, int)
      if whole:
          np.rint(steps, out=steps)
      if Q == np.int32:
          steps = steps.astype(np.float64, copy=False)
      if zero_point is not None:
          steps = (steps + np.asarray(zero_point).astype(steps.dtype, copy=False))[...]
          if whole and "float" in np.asarray(zero_point).dtype.name:
              np.rint(steps, out=steps)
      y = np.clip(steps, 0 if Q.kind == "u" else -top - whole, top, out=steps).astype(Q)
    torch: |
      work = torch.promote_types(T, torch.float32)
      steps = x.to(work) / torch.as_tensor(scale, dtype=work)
      if not Q.is_floating_point:
          steps.round_()
      if Q == torch.int32:
          steps = steps.double()
      if zero_point is not None:
          steps = steps + torch.as_tensor(zero_point, dtype=steps.dtype)
          if not Q.is_floating_point and torch.as_tensor(zero_point).is_floating_point():
              steps.round_()
      limits = torch.finfo(Q) if Q.is_floating_point else torch.iinfo(Q)
      y = steps.clamp_(limits.min, limits.max).to(Q)
    jax: |
      work = jnp.promote_types(T, jnp.float32)
      steps = x.astype(work) / jnp.asarray(scale, work)
      whole = jnp.issubdtype(Q, jnp.integer)
      if whole:
          steps = jnp.rint(steps).astype(jnp.float64 if Q == jnp.int32 else work)
      if zero_point is not None:
          steps = steps + jnp.asarray(zero_point, steps.dtype)
      limits = jnp.iinfo(Q) if whole else jnp.finfo(Q)
      y = jnp.clip(steps, float(limits.min), float(limits.max)).astype(Q)
  examples:
    - quantize_linear(float32([1, 3, 5, -1000, inf, nan]), 2.0) == int8([0, 2, 2, -128, 127, 0])
    - quantize_linear(float16([-1, 0.25, 100]), 0.5, 129, uint8) == uint8([127, 129, 255])
    - quantize_linear(float32([[4, 4], [-9, 9]]), float32([1, 2]), int4([0, 3]), int4) == int4([[4, 5], [-8, 7]])
    - quantize_linear(float32([34, 1e6, -0.0]), 2.0, dtype=float8_e4m3fn) == float8_e4m3fn([16, 448, -0.0])
    - quantize_linear(float32([2]), 1.0, 2**24 + 1, int32) == int32([2**24 + 3])
    - quantize_linear(float32([-2**24, -2**30]), 1.0, int32([2**24 + 1, 2**30 - 7])) == int8([1, -7])
    - quantize_linear(float32([-2**52]), 1.0, int64([2**52 + 1])) == int8([1])
    - raises(ValueError, quantize_linear(float32([-2**60]), 1.0, int64([2**60 + 1])))
    - raises(TypeError, quantize_linear(float32([1]), 1.0, dtype=float32))
