doc: |
  The index of the largest element along `axis`, or in the flattened `x`.

  Of equal elements the first wins, and the two zeros are equal. The first NaN wins over
  everything, inf included. An empty row is refused.
inputs: {x: T}
attrs:
  axis: int = None
  keepdims: bool = False
outputs: {y: int64}
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [common_ints, native_halves, float32, float64]
    ascend310b: [common_ints, floats]
    ascend950: [common_ints, uint16, native_halves, float32, float64]
max_rank: {ascend: 8}
axis: axis
require:
  - check: count() > 0
    error: x has shape {x.shape}, so there is nothing to take the largest of along axis {axis}
body: y = reduce_argmax(x)
test:
  reference: y = np.argmax(x, axis, keepdims=keepdims)
  peers:
    numpy: np.argmax(x, axis, out=out, keepdims=keepdims)
    torch: torch.argmax(x, axis, keepdims, out=out)
    jax: jnp.argmax(x, axis, keepdims=keepdims)
  examples:
    - argmax(int32([[1, 7], [7, 2]])) == int64(1)
    - argmax(float32([[inf, nan, nan], [-0.0, 0.0, -1]]), axis=1) == int64([1, 0])
    - raises(ValueError, argmax(float32([])))
