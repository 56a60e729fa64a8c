doc: |
  The base 10 logarithm of each element, within 1 ULP.

  Powers of ten are exact. NaN and negative numbers give NaN, both zeros give -inf, 1 gives +0, and
  inf gives inf. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes: {T: [floats]}
body: y = log10(x)
test:
  reference: y = np.log10(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 1}
  peers:
    numpy: np.log10(x, out=out, dtype=T)
    torch: torch.log10(x, out=out)
    jax: jnp.log10(jnp.asarray(x, T))
  examples:
    - log10(float32([1, 1000, 2, -0.0, -1, inf])) == float32([0, 3, 0.301029996, -inf, nan, inf])
