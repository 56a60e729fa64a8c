doc: |
  True where an element is inf or -inf.

  NaN is not infinite, and nor is any integer or bool. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: bool}
promote: by_kind
dtypes: {T: [bool, ints, floats]}
body: y = is_float(T) and isinf(x)
test:
  reference: y = (x == inf) | (x == -inf)
  peers:
    numpy: np.isinf(x, out=out)
    torch: torch.isinf(x) if out is None else out.copy_(torch.isinf(x))
    jax: jnp.isinf(x)
  examples:
    - isinf(float32([1.5, -0.0, -inf, nan])) == bool([0, 0, 1, 0])
    - isinf(int8([-128, 127])) == bool([0, 0])
