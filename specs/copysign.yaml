doc: |
  The magnitude of `x` with the sign of `other`, element by element.

  The sign bit of a zero, an inf or a NaN in `other` counts like any other. A NaN in `x` stays NaN.
  Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # as the result is
dtypes: {T: [floats]}
body: y = copysign(x, other)
test:
  reference: y = np.where(np.signbit(other), -np.abs(x), np.abs(x))
  backward:
    formula: y = np.copysign(x, other)
  peers:
    numpy: np.copysign(x, other, out=out, dtype=T)
    torch: torch.copysign(x, other, out=out)
    jax: jnp.copysign(jnp.asarray(x, T), jnp.asarray(other, T))
  examples:
    - copysign(float32([1, -inf, 0, nan]), float32([-0.0, 2, -3, 1])) == float32([-1, inf, -0.0, nan])
