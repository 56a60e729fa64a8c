doc: |
  The hyperbolic cosine of each element, within 2 ULP.

  NaN stays NaN, both zeros give 1, and both infinities and overflow give inf. Integers and bools
  become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = cosh(x)
test:
  reference: y = np.cosh(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.cosh(x, out=out, dtype=T)
    torch: torch.cosh(x, out=out)
    jax: jnp.cosh(jnp.asarray(x, T))
  examples:
    - cosh(float32([-0.0, 1, -89, -inf, nan])) == float32([1, 1.543080635, 2.24480641e38, inf, nan])
