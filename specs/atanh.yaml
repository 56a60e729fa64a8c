doc: |
  The inverse hyperbolic tangent of each element, within 2 ULP.

  NaN and magnitudes above 1, inf included, give NaN. 1 and -1 give inf and -inf, and a zero keeps
  its sign. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = atanh(x)
test:
  reference: y = np.atanh(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  domain: {x: [-1.25, 1.25]}
  peers:
    numpy: np.atanh(x, out=out, dtype=T)
    torch: torch.atanh(x, out=out)
    jax: jnp.atanh(jnp.asarray(x, T))
  examples:
    - atanh(float32([-0.0, 0.5, -1, 2, nan])) == float32([-0.0, 0.549306144, -inf, nan, nan])
