doc: |
  The `k` largest of `softmax(logits)` along the last axis, largest first, and their indices.

  `renormalize` divides the `k` weights by their sum. Of equal weights, the lower index comes first;
  16-bit weights are compared before they are rounded. -inf gives a weight of +0. A row that holds NaN
  or +inf, or only -inf, gives NaN weights and the first `k` indices. No rows give empty results.
archs: [cpu]
inputs:
  logits: T[..., n]
attrs:
  k: int
  renormalize: bool = False
outputs:
  weights: T[..., k]
  experts: int64[..., k]
grad: [logits]
dtypes: {T: [floats]}
require:
  - check: 0 <= k <= n
    error: k must be from 0 to the {n} experts, got {k}
body: |
  best, chosen = topk(softmax(logits), k)
  total = reduce_sum(best[..., i] for i in range(k))
  weights[..., j] = best[..., j] / total if renormalize else best[..., j]
  experts[..., j] = chosen[..., j]
test:
  reference: |
    below = logits.max(-1, keepdims=True) - logits
    shares = np.exp(-below) / accurate_sum(np.exp(-below), -1, True)
    experts = np.argsort(np.where(np.isnan(shares), 0, below), -1, kind="stable")[..., :k]
    weights = np.take_along_axis(shares, experts, -1)
    if renormalize:
        weights = weights / accurate_sum(weights, -1, True)
    # Rounding a distance from the largest logit changes its exponential in proportion.
    distance = np.take_along_axis(below, experts, -1) + np.nan_to_num(shares * below).sum(-1, keepdims=True)
    slack = np.nan_to_num(weights * distance) * 2.0 ** (-52 if T == float64 else -23)
    # A subnormal share is rounded before it is divided by the sum.
    slack = slack + renormalize * n * ulp(0.0, float64 if T == float64 else float32)
  textbook: |
    power = np.exp(logits - logits.max(-1, keepdims=True))
    shares = power * (1 / power.sum(-1, keepdims=True))
    experts = np.argsort(-shares, -1, kind="stable")[..., :k]
    weights = np.take_along_axis(shares, experts, -1)
    weights = weights / weights.sum(-1, keepdims=True) if renormalize else weights
  # Unequal logits may round to one weight, and then either may stand first. Equal ones may not swap.
  canonical: |
    wide = float64 if T == float64 else float32
    below = logits.max(-1, keepdims=True) - logits
    shares = np.exp(-below) / accurate_sum(np.exp(-below), -1, True)
    order = np.argsort(np.where(np.isnan(shares), 0, below), -1, kind="stable")
    wanted, got = (np.take_along_axis(shares, e, -1) for e in (order[..., :k], checked(experts, n)))
    is_near = abs(got - wanted) <= (4 - np.log(wanted + ulp(0.0, wide))) * ulp(wanted, wide)
    ranks = np.take_along_axis(np.argsort(order, -1), experts, -1)
    for row in np.ndindex(experts.shape[:-1]):
        if is_near[row].all() and (experts[row] != order[row][:k]).any():
            ranked, seen = logits[row][order[row]], set()
            for rank in ranks[row].tolist():
                assert rank not in seen, "an expert is chosen twice"
                is_first = rank == 0 or ranked[rank - 1] != ranked[rank]
                assert is_first or rank - 1 in seen, "of equal logits, a later one is chosen first"
                seen.add(rank)
            experts[row] = order[row][:k]
  tolerance:
    - {outputs: weights, when: bits(T) == 16, ulp: 0.51}
    - {outputs: weights, ulp: 6, plus: slack}
  backward:
    formula: |
      power = np.exp(logits - stop_gradient(logits.max(-1, keepdims=True)))
      shares = power / power.sum(-1, keepdims=True)
      weights = np.take_along_axis(shares, np.argsort(-shares, -1, kind="stable")[..., :k], -1)
      weights = weights / weights.sum(-1, keepdims=True) if renormalize else weights
  peers:
    numpy: |
      shares = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.promote_types(T, np.float32))
      experts = np.argsort(-shares, -1, kind="stable")[..., :k]
      weights = np.take_along_axis(shares, experts, -1)
      weights = (weights / (weights if renormalize else shares).sum(-1, keepdims=True)).astype(T)
    torch: |
      weights, experts = logits.softmax(-1, dtype=torch.promote_types(T, torch.float32)).topk(k)
      weights = (weights / weights.sum(-1, keepdim=True) if renormalize else weights).to(T)
    jax: |
      weights, experts = jax.lax.top_k(jax.nn.softmax(logits.astype(jnp.promote_types(T, jnp.float32))), k)
      weights = (weights / weights.sum(-1, keepdims=True) if renormalize else weights).astype(T)
      experts = experts.astype(jnp.int64)
  examples:
    - moe_gate(float32([0, math.log(6), 0]), 2) == (float32([0.75, 0.125]), int64([1, 0]))
    - moe_gate(float32([[5, -inf, 5, 5]]), 2, renormalize=True) == (float32([[0.5, 0.5]]), int64([[0, 2]]))
    - moe_gate(float16([1, 2, nan]), 2) == (float16([nan, nan]), int64([0, 1]))
    - raises(ValueError, moe_gate(float32([1, 2]), 3))
