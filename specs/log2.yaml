doc: |
  The base 2 logarithm of each element, within 2 ULP.

  Powers of two are exact. NaN and negative numbers give NaN, both zeros give -inf, 1 gives +0, and
  inf gives inf. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = log2(x)
test:
  reference: y = np.log2(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.log2(x, out=out, dtype=T)
    torch: torch.log2(x, out=out)
    jax: jnp.log2(jnp.asarray(x, T))
  examples:
    - log2(float32([1, 8, 2.0**-149, -0.0, -1, inf])) == float32([0, 3, -149, -inf, nan, inf])
