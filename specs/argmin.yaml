doc: |
  The index of the smallest element along `axis`, or in the flattened `x`.

  Of equal elements the first wins, and the two zeros are equal. The first NaN wins over
  everything, -inf included. An empty row is refused.
archs: [cpu]
inputs: {x: T}
attrs:
  axis: int = None
  keepdims: bool = False
outputs: {y: int64}
promote: by_kind
dtypes:
  T: [bool, ints, floats]
axis: axis
require:
  - check: count() > 0
    error: x has shape {x.shape}, so there is nothing to take the smallest of along axis {axis}
body: y = reduce_argmax(-x if is_float(T) else ~x)
test:
  reference: y = np.argmin(x, axis, keepdims=keepdims)
  peers:
    numpy: np.argmin(x, axis, out=out, keepdims=keepdims)
    torch: torch.argmin(x, axis, keepdims, out=out)
    jax: jnp.argmin(x, axis, keepdims=keepdims)
  examples:
    - argmin(int8([[1, -128], [-128, 2]])) == int64(1)
    - argmin(float32([[-inf, nan, nan], [0.0, -0.0, 1]]), axis=1) == int64([1, 0])
    - raises(ValueError, argmin(float32([])))
