doc: |
  `exp(x) - 1` for each element, within 2 ULP.

  A tiny `x` keeps its digits. NaN stays NaN, -inf gives -1, a zero keeps its sign, and inf and
  overflow give inf. Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, int64, native_halves, float32]
max_rank: {ascend: 8}
body: y = expm1(x)
test:
  reference: y = np.expm1(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.expm1(x, out=out, dtype=T)
    torch: torch.expm1(x, out=out)
    jax: jnp.expm1(jnp.asarray(x, T))
  examples:
    - expm1(float32([-0.0, 1e-10, 1, -inf, 89])) == float32([-0.0, 1e-10, 1.718281828, -1, inf])
