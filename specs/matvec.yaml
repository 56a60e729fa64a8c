doc: |
  `weight[m, n]` times each float32 vector `x[..., n]`, as float32.

  The products are added in float32, in a fixed order, or in float64 for a float64 `weight`. NaN
  spreads, and inf times zero gives NaN. An empty vector gives +0, and no vectors give an empty result.
archs: [cpu]
inputs:
  weight: T[m, n]
  x: float32[..., n]
outputs:
  y: float32[..., m]
grad: [weight, x]
dtypes:
  T: [floats]
  A: float64 if T == float64 else float32
body: y[..., i] = reduce_sum((weight[i, k] * x[..., k] for k in range(n)), accumulate=A)
test:
  reference: |
    y = x @ weight.T + 0
    magnitude = abs(x) @ abs(weight).T
  domain: {weight: [-1e15, 1e15], x: [-1e15, 1e15]}
  tolerance: {ulp: 0.5, plus: "sum_error(magnitude, n, A)"}
  peers:
    numpy: (x @ weight.astype(A, copy=False).T).astype(np.float32, copy=False)
    torch: F.linear(x.to(A), weight.to(A)).float()
    jax: jnp.einsum("...n,mn->...m", x, weight.astype(A)).astype(jnp.float32)
  examples:
    - matvec(float32([[1, 2], [3, 4], [5, 6]]), float32([10, 1])) == float32([12, 34, 56])
    - matvec(bfloat16([[1, 1]]), float32([[256, 1.5], [inf, -inf]])) == float32([[257.5], [nan]])
    - matvec(np.ones((2, 0), float16), float32([])) == float32([0, 0])
    - raises(ValueError, matvec(float32([[1, 2]]), float32([1])))
