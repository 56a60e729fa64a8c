inputs: {x: T}
attrs: {axis: axes = None, keepdims: bool = False}
outputs: {y: T}
dtypes: {T: [int32, float32]}
axis: axis
body: y = reduce_sum(x)
test:
  reference: y = accurate_sum(x, axis, keepdims) if is_float(T) else x.sum(axis, keepdims=keepdims)
  domain: {x: [-1e6, 1e6]}
  tolerance: {when: is_float(T), ulp: 4, scale: "np.abs(x).sum(axis, keepdims=keepdims)"}
  examples:
    - total(int32([[1, 2], [3, 4]]), 0) == int32([4, 6])
