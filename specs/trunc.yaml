doc: |
  The whole part of each element, towards zero.

  Integers, NaN and inf are unchanged. A zero result has the sign of `x`. Empty input gives an empty
  result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [ints, floats]}
body: y = trunc(x)
test:
  reference: |
    part, whole = np.modf(x)
    y = np.copysign(whole, x) if is_float(T) else x
  peers:
    numpy: np.trunc(x, out=out)
    torch: torch.trunc(x, out=out)
    jax: jnp.trunc(x)
  examples:
    - trunc(float32([1.5, -0.5, -0.0, inf, nan])) == float32([1, -0.0, -0.0, inf, nan])
    - trunc(int64([2**53 + 1])) == int64([2**53 + 1])
