doc: |
  The attention of one token's heads `q[h, d]` over the first `length` rows of the caches `[s, g, d]`.

  `g` divides `h`, and each run of `h // g` heads shares one head of the caches. The scores are scaled
  by `d ** -0.5`. `q` is float32 or of the caches' dtype, and the result has its dtype. Sums are taken in
  float32, in a fixed order, or in float64 for float64. Rows from `length` on are never read. A score
  of NaN or +inf, or only -inf, makes its head NaN. A `length` of 0 gives zeros, and no heads give an
  empty result.
archs: [cpu]
inputs:
  q: T[h, d]
  keys: C[s, g, d]
  values: C[s, g, d]
attrs: {length: int}
outputs:
  y: T[h, d]
grad: [q, keys, values]
dtypes:
  T: [floats]
  C: [floats]
  A: float64 if T == float64 else float32
combinations:
  - {T: float32, C: [float16, bfloat16, float32]}
  - {T: float16, C: float16}
  - {T: bfloat16, C: bfloat16}
  - {T: float64, C: float64}
require:
  - check: g > 0 and h % g == 0
    error: the {g} heads of the caches must divide the {h} heads of q
  - check: 0 <= length <= s
    error: length must be from 0 to the {s} rows of the caches, got {length}
body: |
  sharing = h // g
  product[i, p] = reduce_sum((q[i, k] * keys[p, i // sharing, k] for k in range(d)), accumulate=A)
  score[i, p] = product[i, p] * A(float64(d) ** -0.5)
  top[i] = stop_gradient(reduce_max(score[i, p] for p in range(length)))
  power[i, p] = exp(score[i, p] - top[i])
  total[i] = reduce_sum(power[i, p] for p in range(length))
  mixed[i, j] = reduce_sum((power[i, p] * values[p, i // sharing, j] for p in range(length)), accumulate=A)
  y[i, j] = 0 if length == 0 else mixed[i, j] / total[i]
test:
  reference: |
    heads = q.reshape(g, h // g, d) / np.sqrt(np.longdouble(d)).astype(q.dtype)
    past, stored = keys[:length].transpose(1, 2, 0), values[:length].transpose(1, 0, 2)
    scores = np.einsum("gid,gdp->gip", heads, past)
    below = scores.max(-1, keepdims=True, initial=-inf) - scores
    shares = np.exp(-below) / accurate_sum(np.exp(-below), -1, True)
    y = np.einsum("gip,gpd->gid", shares, stored).reshape(h, d) + 0
    # An error in a score changes its own share in proportion, and the others through their sum.
    drift = sum_error(np.einsum("gid,gdp->gip", abs(heads), abs(past)), d + 2, A) + (below + 3) * ulp(0.5, A)
    drift = np.where(shares > 0, drift, 0)
    drift = np.expm1(drift + (shares * drift).sum(-1, keepdims=True))
    moved, magnitude = (np.einsum("gip,gpd->gid", s, abs(stored)) for s in (shares * drift + ulp(0.0, A), shares))
    slack = (moved + sum_error(magnitude, length + 2, A)).reshape(h, d)
  domain:
    q: [-100, 100]
    keys: [-100, 100]
    values: [-1e30, 1e30]
  tolerance: {ulp: 0.5, plus: slack}
  backward:
    domain: {q: [-2, 2], keys: [-2, 2]}
  peers:
    numpy: |
      (h, d), g = q.shape, keys.shape[1]
      past, stored = (c[:length].astype(A, copy=False).transpose(1, 0, 2) for c in (keys, values))
      scores = q.reshape(g, h // g, d).astype(A, copy=False) @ past.mT * d**-0.5
      shares = np.exp(scores - scores.max(-1, keepdims=True))
      y = (shares @ stored / shares.sum(-1, keepdims=True)).reshape(h, d).astype(T, copy=False)
    torch: |
      (h, d), g = q.shape, keys.shape[1]
      past, stored = (c[None, :length].transpose(1, 2).to(T) for c in (keys, values))
      y = F.scaled_dot_product_attention(q.reshape(1, g, h // g, d), past, stored).reshape(h, d)
    jax: |
      (h, d), g = q.shape, keys.shape[1]
      scores = jnp.einsum("gid,pgd->gip", q.reshape(g, h // g, d).astype(A), keys[:length].astype(A))
      y = jnp.einsum("gip,pgd->gid", jax.nn.softmax(scores * d**-0.5), values[:length].astype(A))
      y = y.reshape(h, d).astype(T)
  examples:
    - decode_attention(float32([[1], [0]]), float32([[[0]], [[math.log(3)]], [[nan]]]), float32([[[4]], [[8]], [[nan]]]), 2) == float32([[7], [6]])
    - decode_attention(float32([[2, 0, 0, 0]]), float32([[[0, 9, 9, 9]], [[math.log(3), 9, 9, 9]]]), float32([[[4, 0, 0, 1]], [[8, 4, 0, 1]]]), 2) == float32([[7, 3, 0, 1]])
    - decode_attention(float32([[1], [1], [1], [1]]), float16([[[0], [0]]]), float16([[[2], [3]]]), 1) == float32([[2], [2], [3], [3]])
    - decode_attention(float16([[1]]), float16([[[1]]]), float16([[[1]]]), 0) == float16([[0]])
    - raises(ValueError, decode_attention(float32([[1]]), float32([[[1]]]), float32([[[1]]]), 2))
    - raises(ValueError, decode_attention(float32([[1], [1], [1]]), float32([[[1], [1]]]), float32([[[1], [1]]]), 1))
