doc: The sum of each ragged group of rows.
inputs:
  rows: float32[m, d]
  offsets: I[e]
outputs:
  y: float32[e - 1, d]
dtypes: {I: [uint8, int64]}
body: y[b, j] = reduce_sum(rows[k, j] for k in range(offsets[b], offsets[b + 1]))
test:
  reference: |
    y = np.array([rows[checked(np.arange(a, b), m)].sum(0) + 0 for a, b in zip(offsets, offsets[1:])])
  domain: {rows: [-100, 100], offsets: [0, m], d: [1, 40]}
  generate: |
    offsets = np.sort(offsets)
    offsets[-1] = m
  tolerance: {ulp: 1, plus: 1e-9}
  examples:
    - bag(float32([[1], [2], [4]]), int64([0, 2, 3])) == float32([[3], [4]])
