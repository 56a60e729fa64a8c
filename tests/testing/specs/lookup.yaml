doc: One element of a table for each id that is wanted. The reference is as careless as it can be.
inputs:
  table: float32[v]
  ids: int64[t]
  wanted: bool[t]
outputs:
  y: float32[t]
body: y[i] = table[ids[i]] if wanted[i] else 0
test:
  reference: y = np.where(wanted, table[ids], 0)
  domain: {ids: [0, v - 1]}
  examples:
    - lookup(float32([5, 6]), int64([1, 0]), bool([True, False])) == float32([6, 0])
