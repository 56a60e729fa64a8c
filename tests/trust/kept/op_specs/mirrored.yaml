doc: A whole kernel that treats each row by itself. Each row, from its end to its start.
archs: [cpu]
inputs: {x: "int32[..., n]"}
outputs: {y: "int32[*x.shape]"}
axis: -1
rows: independent
kernel: |
  cdef int64 row, i
  for row in range(rows):
      for i in range(count):
          y[row * count + i] = x[row * count + count - 1 - i]
test:
  reference: y = x[..., ::-1]
  examples:
    - mirrored(int32([[1, 2, 3], [4, 5, 6]])) == int32([[3, 2, 1], [6, 5, 4]])
