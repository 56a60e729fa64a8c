doc: |
  The cosine of each element, in radians, within 2 ULP.

  That holds for an angle of any size. NaN and inf give NaN, and both zeros give 1. Integers and
  bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
define: from sin import exact_cosine
body: y = exact_cosine(x) if is_exact(x) else cos(x)
test:
  reference: y = np.cos(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.cos(x, out=out, dtype=T)
    torch: torch.cos(x, out=out)
    jax: jnp.cos(jnp.asarray(x, T))
  examples:
    - cos(float32([-0.0, 1, inf, nan])) == float32([1, 0.540302306, nan, nan])
    - cos(float64([1e22])) == float64([0.5232147853951389])
