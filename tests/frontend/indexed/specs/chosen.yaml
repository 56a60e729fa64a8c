doc: No subscript, but its calls take whole arrays.
inputs:
  logits: bfloat16[..., n]
attrs: {k: int}
outputs:
  weights: float32[..., k]
  experts: int64[..., k]
axis: -1
body: |
  best, experts = topk(softmax(logits), k)
  weights = best / reduce_sum(best)
test: {reference: pass, examples: [True]}
