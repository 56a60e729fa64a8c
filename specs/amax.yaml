doc: |
  The largest element of `x` over `axis`, or over all of it.

  NaN wins over everything, inf included, and +0 is above -0. An empty row is refused.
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
    error: x has shape {x.shape}, so there is nothing to take the largest of along axis {axis}
body: y = reduce_max(x)
test:
  reference: |
    y = np.max(x, axis, keepdims=keepdims)
    if is_float(T):
        y = np.copysign(y, np.where(np.signbit(x).all(axis, keepdims=keepdims), -1, 1))
  backward:
    formula: y = np.max(x, axis, keepdims=keepdims)
    examples:
      - amax_backward(float32(6), float32([2, 1, 2, 2])) == [2, 0, 2, 2]
  peers:
    numpy: np.max(x, axis, out=out, keepdims=keepdims)
    torch: torch.amax(x, () if axis is None else axis, keepdims, out=out)
    jax: jnp.max(x, axis, keepdims=keepdims)
  examples:
    - amax(int8([[-5, -2], [3, -4]]), axis=1) == int8([-2, 3])
    - amax(float32([inf, nan, 1])) == float32(nan)
    - amax(float32([[-0.0, 0.0], [-0.0, -1]]), axis=1) == float32([0.0, -0.0])
    - raises(ValueError, amax(float32([])))
