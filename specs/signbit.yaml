doc: |
  True where an element has its sign bit set.

  That is so for -0 and -inf, and for a NaN whose bit is set. For integers it means negative. Empty
  input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: bool}
promote: by_kind
dtypes: {T: [bool, ints, floats]}
body: y = signbit(x) if is_float(T) else x < 0
test:
  reference: y = np.copysign(1.0, x) < 0
  peers:
    numpy: np.signbit(x, out=out)
    torch: torch.signbit(x, out=out)
    jax: jnp.signbit(x)
  examples:
    - signbit(float32([1.5, -0.0, -inf, nan])) == bool([0, 1, 1, 0])
    - signbit(int8([-128, 127])) == bool([1, 0])
