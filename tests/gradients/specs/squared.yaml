inputs: {x: float32}
outputs: {y: float32}
grad: [x]
kernel: |
  cdef int64 i
  for i in range(y_size):
      y[i] = x[i] * x[i]
backward: grad_x = 2 * y / x * grad_y
