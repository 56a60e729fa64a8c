doc: A whole kernel with inputs in their own shapes, and a backward of its own. `x`, and then `fill`.
inputs: {x: "float32[n]", fill: "float32[1]"}
outputs: {y: "float32[n + 1]"}
grad: [x]
require:
  - check: resized(x.shape, 0, 1) == fill.shape
    error: fill must be one element of x
broadcast: false
kernel: |
  cdef int64 i
  for i in range(n):
      y[i] = x[i]
  y[n] = fill[0]
backward: grad_x[i] = grad_y[i]
test:
  reference: y = np.concatenate([x, fill])
  backward:
    examples:
      - padded_backward(float32([4, 5, 6]), float32([1, 2]), float32([9])) == float32([4, 5])
  examples:
    - padded(float32([1, 2]), float32([9])) == float32([1, 2, 9])
