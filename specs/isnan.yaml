doc: |
  True where an element is NaN.

  inf is not NaN, and nor is any integer or bool. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: bool}
promote: by_kind
dtypes: {T: [bool, ints, floats]}
body: y = is_float(T) and isnan(x)
test:
  reference: y = x != x
  peers:
    numpy: np.isnan(x, out=out)
    torch: torch.isnan(x) if out is None else out.copy_(torch.isnan(x))
    jax: jnp.isnan(x)
  examples:
    - isnan(float32([1.5, -0.0, -inf, nan])) == bool([0, 0, 0, 1])
    - isnan(int8([-128, 127])) == bool([0, 0])
