doc: |
  The largest whole number that is not above each element.

  Integers, NaN and inf are unchanged. A zero result has the sign of `x`. Empty input gives an empty
  result.
inputs: {x: T}
outputs: {y: T}
promote: by_kind
dtypes:
  T:
    cpu: [ints, floats]
    ascend: [ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = floor(x)
test:
  reference: |
    part, whole = np.modf(x)
    y = np.copysign(whole - (part < 0), x) if is_float(T) else x
  peers:
    numpy: np.floor(x, out=out)
    torch: torch.floor(x, out=out)
    jax: jnp.floor(x)
  examples:
    - floor(float32([1.5, -0.5, -0.0, inf, nan])) == float32([1, -1, -0.0, inf, nan])
    - floor(int64([2**53 + 1])) == int64([2**53 + 1])
