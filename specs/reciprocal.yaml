doc: |
  `1 / x` for each element, correctly rounded.

  NaN stays NaN. A zero gives inf and inf gives a zero, with the same sign. Integers and bools
  become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = 1 / x
test:
  reference: y = exact_divide(np.ones_like(x), x)
  peers:
    numpy: np.reciprocal(x, out=out, dtype=T)
    torch: torch.reciprocal(x, out=out)
    jax: jnp.reciprocal(jnp.asarray(x, T))
  examples:
    - reciprocal(float32([4, -0.0, -inf, nan])) == float32([0.25, -inf, -0.0, nan])
    - reciprocal(int32([2])) == float32([0.5])
