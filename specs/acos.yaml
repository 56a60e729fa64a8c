doc: |
  The inverse cosine of each element, within 2 ULP.

  Results are from 0 to pi. NaN and magnitudes above 1, inf included, give NaN, and 1 gives +0.
  Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = acos(x)
test:
  reference: y = np.acos(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  domain: {x: [-1.25, 1.25]}
  peers:
    numpy: np.acos(x, out=out, dtype=T)
    torch: torch.acos(x, out=out)
    jax: jnp.acos(jnp.asarray(x, T))
  examples:
    - acos(float32([1, 0.5, -1, 2, nan])) == float32([0, pi / 3, pi, nan, nan])
