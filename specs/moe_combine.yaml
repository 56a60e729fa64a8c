doc: |
  For each token, the sum over `i` of `weights[i] * rows[places[i]]`.

  `weights` are float32 or of the dtype of `rows`. The products are float32, or float64 for float64,
  and are added in float64. A place outside `rows` raises an IndexError, even with a weight of zero.
  NaN spreads, and inf times zero gives NaN. A token with no places gives +0, and no tokens give an
  empty result.
archs: [cpu]
inputs:
  rows: T[m, d]
  places: I[..., k]
  weights: W[..., k]
outputs:
  y: T[..., d]
grad: [rows, weights]
dtypes:
  T: [floats]
  I: [int32, int64]
  W: [floats]
combinations:
  - {W: float32}
  - {T: float16, W: float16}
  - {T: bfloat16, W: bfloat16}
  - {T: float64, W: float64}
body: y[..., j] = reduce_sum(weights[..., i] * rows[places[..., i], j] for i in range(k))
test:
  reference: |
    terms = weights[..., None] * rows[checked(places, m)]
    y = accurate_sum(terms, -2) + 0
    wide = float64 if T == float64 else float32
    slack = ulp(terms, wide).sum(-2) / 2 + ulp(abs(terms).sum(-2), wide)
  domain:
    rows: [-1e30, 1e30]
    places: [0, m - 1]
    weights: [-1000, 1000]
  tolerance: {ulp: 0.5, plus: slack}
  peers:
    numpy: (weights[..., None, :] @ rows[places])[..., 0, :].astype(T, copy=False)
    torch: |
      places, weights = torch.broadcast_tensors(places, weights)
      tokens, k = places.shape[:-1], places.shape[-1]
      each = weights.reshape(math.prod(tokens), k).to(T)
      y = F.embedding_bag(places.reshape(each.shape), rows, mode="sum", per_sample_weights=each)
      y = y.reshape(*tokens, rows.shape[1])
    jax: (weights[..., None] * rows[places]).sum(-2).astype(T)
  examples:
    - moe_combine(float32([[1, 2], [10, 20], [100, 200]]), int64([[2, 0], [1, 1]]), float32([[0.5, 2], [1, -3]])) == float32([[52, 104], [-20, -40]])
    - moe_combine(float16([[inf, 1]]), int32([[0]]), float32([[0]])) == float16([[nan, 0]])
    - moe_combine(float32([[1, 2]]), int32([[]]), float32([[]])) == float32([[0, 0]])
    - raises(IndexError, moe_combine(float32([[1, 2]]), int32([[1]]), float32([[0]])))
