doc: |
  The rows of `table` that `ids` name, in the shape of `ids`.

  An id outside the table raises an IndexError; a negative one does not count from the end. NaN, inf
  and the sign of a zero are copied. Empty `ids` give an empty result.
inputs:
  table: T[v, d]
  ids: I[...]
outputs:
  y: T[..., d]
grad: [table]
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32, float64]
  I: [int32, int64]
max_rank: {ascend: 8}
body: y[..., j] = table[ids, j]
test:
  reference: y = table[checked(ids, v)]
  domain: {ids: [0, v - 1]}
  peers:
    numpy: np.take(table, ids, axis=0, out=out)
    torch: F.embedding(ids, table)
    jax: jnp.take(table, ids, axis=0)
  examples:
    - embedding(float32([[1, 2], [3, 4], [5, 6]]), int64([2, 0, 2])) == float32([[5, 6], [1, 2], [5, 6]])
    - embedding(float16([[nan, -0.0], [inf, 1]]), int32([[1], [0]])) == float16([[[inf, 1]], [[nan, -0.0]]])
    - embedding(float32([[1, 2]]), int32([])).shape == (0, 2)
    - raises(IndexError, embedding(float32([[1], [2], [3]]), int64([-1])))
    - raises(IndexError, embedding(float32([[1], [2], [3]]), int32([3])))
    - raises(IndexError, embedding(float32([[1], [2], [3]]), int64([2**32 + 1])))
