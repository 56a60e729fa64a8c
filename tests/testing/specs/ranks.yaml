doc: For each element, how many of its row are smaller, at most `most`.
inputs:
  x: float32[m, n]
attrs: {most: int}
outputs:
  y: int64[m, n]
body: y[i, j] = min(reduce_sum(int64(x[i, k] < x[i, j]) for k in range(n)), most)
test:
  reference: y = np.minimum((x[:, None, :] < x[:, :, None]).sum(-1), most)
  domain: {most: [0, n]}
  examples:
    - ranks(float32([[5, 7, 6]]), 1) == int64([[0, 1, 1]])
