doc: |
  The square root of each element, correctly rounded.

  NaN and negative numbers give NaN; inf and both zeros give themselves.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
    ascend310p, ascend310b: [bool, common_ints, floats]
max_rank: {ascend: 8}
body: y = sqrt(x)
test:
  reference: y = exact_sqrt(x)
  peers:
    numpy: np.sqrt(x, out=out, dtype=T)
    torch: torch.sqrt(x, out=out)
    jax: jnp.sqrt(jnp.asarray(x, T))
  examples:
    - sqrt(float32([2.25, -0.0, -1, inf])) == float32([1.5, -0.0, nan, inf])
    - sqrt(int64([49])) == float32([7])
