doc: |
  The hyperbolic sine of each element, within 2 ULP.

  NaN, inf and both zeros give themselves, and overflow gives inf with the sign of `x`. Integers and
  bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = sinh(x)
test:
  reference: y = np.sinh(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.sinh(x, out=out, dtype=T)
    torch: torch.sinh(x, out=out)
    jax: jnp.sinh(jnp.asarray(x, T))
  examples:
    - sinh(float32([-0.0, 1, 89, -90, nan])) == float32([-0.0, 1.175201194, 2.24480641e38, -inf, nan])
