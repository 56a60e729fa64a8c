doc: |
  e to the power of each element, within 1 ULP.

  NaN stays NaN, -inf gives +0, both zeros give 1, and inf and overflow give inf.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, int64, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = exp(x)
test:
  reference: y = np.exp(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 1}
  peers:
    numpy: np.exp(x, out=out, dtype=T)
    torch: torch.exp(x, out=out)
    jax: jnp.exp(jnp.asarray(x, T))
  examples:
    - exp(float32([0, 1, -inf, 89, nan])) == float32([1, 2.718281828, 0, inf, nan])
    - exp(float64([-745])) == float64([5e-324])
