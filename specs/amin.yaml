doc: |
  The smallest element of `x` over `axis`, or over all of it.

  NaN wins over everything, -inf included, and -0 is below +0. An empty row is refused.
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: T}
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
axis: axis
require:
  - check: count() > 0
    error: x has shape {x.shape}, so there is nothing to take the smallest of along axis {axis}
body: y = reduce_min(x)
test:
  reference: |
    y = np.min(x, axis, keepdims=keepdims)
    if is_float(T):
        y = np.copysign(y, np.where(np.signbit(x).any(axis, keepdims=keepdims), -1, 1))
  backward:
    formula: y = np.min(x, axis, keepdims=keepdims)
    examples:
      - amin_backward(float32(6), float32([-0.0, 1, 0])) == [3, 0, 3]
  peers:
    numpy: np.min(x, axis, out=out, keepdims=keepdims)
    torch: torch.amin(x, () if axis is None else axis, keepdims, out=out)
    jax: jnp.min(x, axis, keepdims=keepdims)
  examples:
    - amin(int8([[-5, -2], [3, -4]]), axis=1) == int8([-5, -4])
    - amin(float32([-inf, nan, 1])) == float32(nan)
    - amin(float32([[0.0, -0.0], [0.0, 1]]), axis=1) == float32([-0.0, 0.0])
    - raises(ValueError, amin(float32([])))
