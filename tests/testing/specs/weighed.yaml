inputs: {x: T, weight: T = None}
attrs: {eps: float = 1e-6}
outputs: {y: T}
dtypes: {T: [bfloat16, float32]}
axis: -1
require:
  - {check: eps >= 0, error: "eps must not be negative, got {eps}"}
  - {check: "weight is None or weight.shape == x.shape[-1:]", error: weight must be one row}
body: |
  normed = x / sqrt(reduce_sum(x * x) / count() + eps)
  y = normed if weight is None else normed * weight
test:
  reference: |
    y = x / np.hypot(np.linalg.norm(x, axis=-1, keepdims=True) / np.sqrt(x.shape[-1]), np.sqrt(eps))
    y = y if weight is None else y * weight
  domain: {x: [-1000, 1000]}
  tolerance: {ulp: 4}
  examples:
    - weighed(float32([3, 3]), eps=0) == float32([1, 1])
    - raises(ValueError, weighed(float32([1]), eps=-1))
