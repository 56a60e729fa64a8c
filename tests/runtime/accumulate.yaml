doc: Adds `x` to `total` in place, and gives each row's last sum.
inputs: {total: float32, x: float32}
updates: [total]
outputs: {last: "float32[*resized(total.shape, 0, 1)]"}
axis: 0
kernel: |
  cdef int64 i
  for i in range(total_size):
      total[i] += x[i]
  for i in range(rows):
      last[i] = total[i * count + count - 1] if count else 0
test:
  reference: |
    total = total + x
    last = total[-1:]
  examples:
    - accumulate(float32([1, 2]), float32([3, 4])) == (float32([4, 6]), float32([6]))
