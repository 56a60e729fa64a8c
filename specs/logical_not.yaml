doc: |
  True where an element is zero.

  NaN and inf are true, and both zeros are false. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: bool}
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, floats]
body: y = not x
test:
  reference: y = x == 0
  peers:
    numpy: np.logical_not(x, out=out)
    torch: torch.logical_not(x, out=out)
    jax: jnp.logical_not(x)
  examples:
    - logical_not(float32([0.5, -0.0, inf, nan])) == bool([0, 1, 0, 0])
    - logical_not(int32([256])) == bool([False])
