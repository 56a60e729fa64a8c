doc: |
  True where an element is neither inf nor NaN.

  Every integer and bool is finite. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: bool}
promote: by_kind
dtypes: {T: [bool, ints, floats]}
body: y = not is_float(T) or isfinite(x)
test:
  reference: y = (x > -inf) & (x < inf)
  peers:
    numpy: np.isfinite(x, out=out)
    torch: torch.isfinite(x) if out is None else out.copy_(torch.isfinite(x))
    jax: jnp.isfinite(x)
  examples:
    - isfinite(float32([1.5, -0.0, -inf, nan])) == bool([1, 1, 0, 0])
    - isfinite(int8([-128, 127])) == bool([1, 1])
