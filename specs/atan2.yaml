doc: |
  The angle of the point whose height is `x` and whose abscissa is `other`, within 2 ULP.

  Results are from -pi to pi, with the sign of `x`. NaN on either side gives NaN. Zeros and inf
  follow C's `atan2`: two zeros give a zero, or pi if `other` is -0, and two infinities give pi/4 or
  3 pi/4. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: to_float
integers: float64
dtypes: {T: [floats]}
body: y = atan2(x, other)
test:
  reference: y = np.atan2(x, other)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.atan2(x, other, out=out, dtype=T)
    torch: torch.atan2(x, other, out=out)
    jax: jnp.atan2(jnp.asarray(x, T), jnp.asarray(other, T))
  examples:
    - atan2(float32([1, -1, inf]), float32([0, -1, inf])) == float32([pi / 2, -0.75 * pi, pi / 4])
    - atan2(float32([-0.0, -0.0, nan]), float32([0, -0.0, 1])) == float32([-0.0, -pi, nan])
