doc: |
  The inverse hyperbolic sine of each element, within 2 ULP.

  NaN, inf and both zeros give themselves. Integers and bools become float32. Empty input gives an
  empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = asinh(x)
test:
  reference: y = np.asinh(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.asinh(x, out=out, dtype=T)
    torch: torch.asinh(x, out=out)
    jax: jnp.asinh(jnp.asarray(x, T))
  examples:
    - asinh(float32([-0.0, 0.75, 2.0**127, -inf, nan])) == float32([-0.0, 0.693147181, 88.7228391, -inf, nan])
