doc: |
  `x / other`, element by element; `"floor"` and `"trunc"` round it to a whole number.

  With `"none"`, integers and bools become float32 and the quotient is correctly rounded. The other
  modes keep the dtype and round the true quotient, so 1 over 0.1 floors to 9; from 2^24 up (2^53
  for float64) floats equal `"none"`. 16-bit floats are worked out in float32.
  In every mode NaN, inf and signed zeros follow IEEE 754 division: 1 / 0 is inf, 0 / 0 is NaN and
  -1 / inf is -0. An integer quotient by zero is 0, and the lowest integer over -1 wraps to itself.
  Empty input gives an empty result.
inputs: {x: T, other: T}
attrs:
  rounding_mode: enum(none, floor, trunc) = none
outputs: {y: R}
grad: [x, other]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
  R: float32 if rounding_mode == "none" and not is_float(T) else T
max_rank: {ascend: 8}
require:
  - check: T != bool or rounding_mode == "none"
    error: two bools can be divided only with rounding_mode "none"
body: y = x // other if rounding_mode == "floor" else trunc_divide(x, other)
special:
  - when: rounding_mode == "none" and x.dtype is None and other.dtype is None
    dtypes: {T: float64}
    body: y = x / other
  - when: rounding_mode == "none"
    dtypes: {T: R}
    body: y = x / other
test:
  reference: |
    if is_float(R):
        y = exact_divide(x, other)
        if rounding_mode != "none":
            whole = np.floor(y) if rounding_mode == "floor" else np.trunc(y)
            y = np.where(np.abs(y) < 2.0 ** (63 if is_exact else 53 if R == float64 else 24), whole, y)
        y = y if is_exact else rounded(y, float64 if R == float64 else float32)
    else:
        def quotient(a, b):
            size, rest = divmod(abs(a), abs(b)) if b else (0, 0)
            return size if a * b >= 0 else -size - (rest > 0 and rounding_mode == "floor")
        y = np.frompyfunc(quotient, 2, 1)(exact(x), exact(other))
  cases: ["divide(1, 3)", "divide(2**53 + 1, 0.1)"]
  backward:
    formula: y = x / other if rounding_mode == "none" else np.trunc(x / other)
  peers:
    numpy: |
      if rounding_mode == "none":
          y = np.divide(x, other, out=out, dtype=R)
      elif rounding_mode == "floor":
          y = np.floor_divide(x, other, out=out)
      elif np.issubdtype(R, np.integer):
          y = np.floor_divide(x - np.fmod(x, other), other, out=out)
      else:
          y = np.trunc(np.divide(x, other, out=out), out=out)
    torch: |
      torch.div(x, other, rounding_mode=None if rounding_mode == "none" else rounding_mode, out=out)
    jax: |
      if rounding_mode == "none":
          y = jnp.divide(jnp.asarray(x, R), jnp.asarray(other, R))
      elif rounding_mode == "floor":
          y = jnp.floor_divide(x, other)
      elif jnp.issubdtype(R, jnp.integer):
          y = jax.lax.div(*jnp.broadcast_arrays(jnp.asarray(x, R), jnp.asarray(other, R)))
      else:
          y = jnp.trunc(x / other)
  examples:
    - divide(int32([7, -7, 1, 0]), int32([2, 2, 0, 0])) == float32([3.5, -3.5, inf, nan])
    - divide(int32([7, -7, 1]), int32([2, 2, 0]), "floor") == int32([3, -4, 0])
    - divide(int8([7, -7, -128]), int8([2, 2, -1]), "trunc") == int8([3, -3, -128])
    - divide(float64([1, -1, inf]), float64([0.1, inf, 2]), "floor") == float64([9, -0.0, inf])
    - divide(uint8([150]), 300) == float32([0.5])
    - raises(ValueError, divide(bool([True]), bool([True]), "floor"))
