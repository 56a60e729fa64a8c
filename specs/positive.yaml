doc: |
  A copy of each element.

  NaN, inf and both zeros are unchanged. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: by_kind
dtypes: {T: [ints, floats]}
body: y = x
test:
  reference: y = x.copy()
  peers:
    numpy: np.positive(x, out=out)
    torch: x.clone() if out is None else out.copy_(x)
    jax: jnp.copy(x)
  examples:
    - positive(float32([1.5, -0.0, -inf, nan])) == float32([1.5, -0.0, -inf, nan])
