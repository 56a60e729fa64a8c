doc: |
  `sqrt(x * x + other * other)`, element by element, within 2 ULP.

  Nothing overflows or underflows on the way. inf on either side gives inf, even with NaN; otherwise
  NaN gives NaN. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: to_float
integers: float64
dtypes: {T: [floats]}
body: y = hypot(x, other)
test:
  reference: y = np.hypot(x, other)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.hypot(x, other, out=out, dtype=T)
    torch: torch.hypot(x, other, out=out)
    jax: jnp.hypot(jnp.asarray(x, T), jnp.asarray(other, T))
  examples:
    - hypot(float32([3, -inf, nan]), float32([-4, nan, 1])) == float32([5, inf, nan])
    - hypot(float32([3 * 2.0**100]), 2.0**102) == float32([5 * 2.0**100])
