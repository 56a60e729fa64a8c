doc: |
  `log(1 + x)` for each element, within 2 ULP.

  A tiny `x` keeps its digits. NaN and numbers below -1 give NaN, -1 gives -inf, and inf and both
  zeros give themselves. Integers and bools become float32. Empty input gives an empty result.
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
body: y = log1p(x)
test:
  reference: y = np.log1p(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.log1p(x, out=out, dtype=T)
    torch: torch.log1p(x, out=out)
    jax: jnp.log1p(jnp.asarray(x, T))
  examples:
    - log1p(float32([-0.0, 1e-10, 1, -1, -2])) == float32([-0.0, 1e-10, 0.693147181, -inf, nan])
