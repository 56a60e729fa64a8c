doc: |
  The inverse sine of each element, within 2 ULP.

  Results are from -pi/2 to pi/2. NaN and magnitudes above 1, inf included, give NaN. A zero keeps
  its sign. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = asin(x)
test:
  reference: y = np.asin(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  domain: {x: [-1.25, 1.25]}
  peers:
    numpy: np.asin(x, out=out, dtype=T)
    torch: torch.asin(x, out=out)
    jax: jnp.asin(jnp.asarray(x, T))
  examples:
    - asin(float32([-0.0, 0.5, -1, 2, nan])) == float32([-0.0, pi / 6, -pi / 2, nan, nan])
