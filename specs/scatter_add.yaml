doc: |
  `size` rows, each the sum of the `rows` whose id is its number.

  The terms are added in float64 and rounded once. An id outside the result raises an IndexError. NaN,
  or inf with -inf, gives NaN, and float64 overflows if a partial sum does. A row that no id names is
  +0, so empty `rows` give zeros.
archs: [cpu]
inputs:
  rows: T[t, d]
  ids: I[t]
attrs: {size: int}
outputs:
  y: T[size, d]
grad: [rows]
dtypes:
  T: [floats]
  I: [int32, int64]
require:
  - check: size >= 0
    error: size must not be negative, got {size}
body: |
  for i in range(t):
      y[ids[i], j] += rows[i, j]
test:
  reference: |
    y, magnitude = np.zeros((2, size, d), np.longdouble)
    np.add.at(y, checked(ids, size), rows)
    np.add.at(magnitude, ids, np.abs(rows))
  textbook: |
    y = np.zeros((size, d))
    np.add.at(y, ids, rows)
  domain:
    rows: [-1e300, 1e300]
    ids: [0, size - 1]
  tolerance:
    - {when: T == float64, ulp: 1, scale: magnitude}
    - {ulp: 0.501, plus: "sum_error(magnitude, t, float64)"}
  peers:
    numpy: |
      y = np.zeros((size, rows.shape[1]), T)
      np.add.at(y, ids, rows)
    torch: torch.zeros(size, rows.shape[1], dtype=T).index_add_(0, ids, rows)
    jax: jax.ops.segment_sum(rows, ids, size)
  examples:
    - scatter_add(float32([[5], [6], [7], [8]]), int64([2, 0, 2, 2]), 3) == float32([[6], [0], [20]])
    - scatter_add(float16([[2048], [1], [1]]), int32([0, 0, 0]), 1) == float16([[2050]])
    - scatter_add(float32([[inf, -0.0], [-inf, -0.0]]), int32([0, 0]), 1) == float32([[nan, 0]])
    - scatter_add(np.zeros((0, 2), float32), int32([]), 1) == float32([[0, 0]])
    - raises(IndexError, scatter_add(float32([[5]]), int64([-1]), 3))
    - raises(ValueError, scatter_add(float32([[5]]), int64([0]), -1))
