doc: |
  The smallest whole number that is not below each element.

  Integers, NaN and inf are unchanged. A zero result has the sign of `x`. Empty input gives an empty
  result.
inputs: {x: T}
outputs: {y: T}
promote: by_kind
dtypes:
  T:
    cpu: [ints, floats]
    ascend: [native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = ceil(x)
test:
  reference: |
    part, whole = np.modf(x)
    y = np.copysign(whole + (part > 0), x) if is_float(T) else x
  peers:
    numpy: np.ceil(x, out=out)
    torch: torch.ceil(x, out=out)
    jax: jnp.ceil(x)
  examples:
    - ceil(float32([1.5, -0.5, -0.0, inf, nan])) == float32([2, -0.0, -0.0, inf, nan])
    - ceil(int64([2**53 + 1])) == int64([2**53 + 1])
