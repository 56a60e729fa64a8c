doc: |
  The nearest whole number to each element, with ties going to the even one.

  Integers, NaN and inf are unchanged. A zero result has the sign of `x`.
  Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [ints, floats]}
body: y = rint(x)
test:
  reference: |
    y = x
    if is_float(T):
        part, whole = np.modf(np.abs(x))
        y = np.copysign(whole + ((part > 0.5) | ((part == 0.5) & (whole % 2 == 1))), x)
  peers:
    numpy: np.round(x, out=out)
    torch: torch.round(x, out=out)
    jax: jnp.round(x)
  examples:
    - round(float32([0.5, 1.5, 2.5, -0.4, inf, nan])) == float32([0, 2, 2, -0.0, inf, nan])
    - round(int64([2**53 + 1])) == int64([2**53 + 1])
