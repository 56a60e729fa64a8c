doc: |
  The inverse tangent of each element, within 2 ULP.

  NaN stays NaN, inf and -inf give pi/2 and -pi/2, and a zero keeps its sign. Integers and bools
  become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = atan(x)
test:
  reference: y = np.atan(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.atan(x, out=out, dtype=T)
    torch: torch.atan(x, out=out)
    jax: jnp.atan(jnp.asarray(x, T))
  examples:
    - atan(float32([-0.0, 1, -inf, nan])) == float32([-0.0, pi / 4, -pi / 2, nan])
