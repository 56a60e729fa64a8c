doc: |
  The inverse hyperbolic cosine of each element, within 2 ULP.

  NaN and numbers below 1 give NaN, 1 gives +0, and inf gives inf. Integers and bools become
  float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = acosh(x)
test:
  reference: y = np.acosh(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.acosh(x, out=out, dtype=T)
    torch: torch.acosh(x, out=out)
    jax: jnp.acosh(jnp.asarray(x, T))
  examples:
    - acosh(float32([1, 1.25, 0.5, -inf, inf])) == float32([0, 0.693147181, nan, nan, inf])
