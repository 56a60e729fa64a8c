doc: |
  The hyperbolic tangent of each element, within 2 ULP.

  NaN stays NaN, inf and -inf give 1 and -1, and a zero keeps its sign.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32]
max_rank: {ascend: 8}
body: y = tanh(x)
test:
  reference: y = np.tanh(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.tanh(x, out=out, dtype=T)
    torch: torch.tanh(x, out=out)
    jax: jnp.tanh(jnp.asarray(x, T))
  examples:
    - tanh(float32([1, -0.0, -inf, nan])) == float32([0.761594156, -0.0, -1, nan])
    - tanh(float64([1e-300])) == float64([1e-300])
