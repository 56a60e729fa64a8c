doc: Multiplies each row by a matrix, in a kernel that takes its inputs in their own shapes.
inputs: {x: "T[..., n]", matrix: "T[m, n]", bias: "T[m] = None", extra: T = None}
attrs: {gain: float}
order: [x, gain, matrix, bias, extra]
outputs: {y: "T[..., m]"}
dtypes: {T: [bfloat16, float32]}
broadcast: false
rows: independent
kernel: |
  cdef int64 row, i, k
  cdef float64 total
  for row in range(rows):
      for i in range(m):
          total = extra_size + (load_float(T, bias, i) if bias else 0)
          for k in range(n):
              total += load_float(x_dtype, x, row * n + k) * load_float(T, matrix, i * n + k)
          store_float(y_dtype, y, row * m + i, gain * total)
test:
  reference: y = gain * (x @ matrix.T + (0 if bias is None else bias) + (0 if extra is None else extra.size))
  examples:
    - project(float32([1, 2]), 2, float32([[3, 4]])) == float32([22])
