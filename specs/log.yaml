doc: |
  The natural logarithm of each element, within 2 ULP.

  NaN and negative numbers give NaN, both zeros give -inf, 1 gives +0, and inf gives inf.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = log(x)
test:
  reference: y = np.log(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.log(x, out=out, dtype=T)
    torch: torch.log(x, out=out)
    jax: jnp.log(jnp.asarray(x, T))
  examples:
    - log(float32([1, 2, -0.0, -1, inf])) == float32([0, 0.693147181, -inf, nan, inf])
    - log(float64([5e-324])) == float64([-744.4400719213812])
