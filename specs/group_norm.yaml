doc: |
  `(x - mean) / sqrt(variance + eps) * weight + bias`, over each group of channels of each image.

  `x` is `[n, c, h, w]`, `groups` divides `c`, and `weight` and `bias` have an element for each channel.
  The variance divides by the group's size, and a large mean does not cancel it. All is computed in
  float64, in which the squares of the deviations must fit. NaN or inf makes its group NaN. A constant
  group normalises to zeros, or to NaN if `eps` is 0. An empty `x` gives an empty result.
archs: [cpu]
inputs:
  x: T[n, c, h, w]
  weight: T[c] = None
  bias: T[c] = None
attrs:
  groups: int
  eps: float = 1e-5
order: [x, groups, weight, bias, eps]
outputs:
  y: T[n, c, h, w]
grad: [x, weight, bias]
dtypes: {T: [floats]}
require:
  - check: groups > 0 and c % groups == 0
    error: groups must be positive and divide the {c} channels, got {groups}
  - check: eps >= 0
    error: eps must not be negative, got {eps}
body: |
  width = c // groups
  size = width * h * w
  # Deviations are taken from one of the group's elements, so that a constant group has none.
  moved[b, g, k, r, s] = float64(x[b, g * width + k, r, s]) - stop_gradient(x[b, g * width, 0, 0])
  mean[b, g] = reduce_sum(
      (moved[b, g, k, r, s] for k in range(width) for r in range(h) for s in range(w)),
      compensate=T == float64) / size
  # float64 has room for narrower values to cancel in, so one pass gives both of their sums.
  centre[b, g] = mean[b, g] if T == float64 else 0
  squares[b, g] = reduce_sum(
      (square(moved[b, g, k, r, s] - centre[b, g]) for k in range(width) for r in range(h) for s in range(w)),
      compensate=T == float64) / size
  var[b, g] = squares[b, g] if T == float64 else max(squares[b, g] - square(mean[b, g]), 0)
  gain[b, k] = rsqrt(var[b, k // width] + eps) * (1 if weight is None else weight[k])
  scaled[b, k, r, s] = (moved[b, k // width, k % width, r, s] - mean[b, k // width]) * gain[b, k]
  y[b, k, r, s] = cast_like(scaled[b, k, r, s] if bias is None else scaled[b, k, r, s] + bias[k], x[b, k, r, s])
# Derived, it would pass over x twice as often.
backward: |
  width, size = c // groups, c // groups * h * w
  moved[b, g, k, r, s] = float64(x[b, g * width + k, r, s]) - x[b, g * width, 0, 0]
  mean[b, g] = reduce_sum(
      (moved[b, g, k, r, s] for k in range(width) for r in range(h) for s in range(w)),
      compensate=T == float64) / size
  centred[b, g, k, r, s] = moved[b, g, k, r, s] - mean[b, g]
  factor[b, g] = rsqrt(eps + reduce_sum(
      (square(centred[b, g, k, r, s]) for k in range(width) for r in range(h) for s in range(w)),
      compensate=T == float64) / size)
  gain[k] = 1 if weight is None else weight[k]
  given[b, g, k, r, s] = float64(grad_y[b, g * width + k, r, s])
  plain[b, g, k] = reduce_sum((given[b, g, k, r, s] for r in range(h) for s in range(w)), compensate=T == float64)
  weighed[b, g, k] = factor[b, g] * reduce_sum(
      (given[b, g, k, r, s] * centred[b, g, k, r, s] for r in range(h) for s in range(w)), compensate=T == float64)
  shift[b, g] = reduce_sum(gain[g * width + k] * plain[b, g, k] for k in range(width)) / size
  tilt[b, g] = reduce_sum(gain[g * width + k] * weighed[b, g, k] for k in range(width)) / size
  slope[b, g, k, r, s] = factor[b, g] * (
      given[b, g, k, r, s] * gain[g * width + k] - shift[b, g] - centred[b, g, k, r, s] * (factor[b, g] * tilt[b, g]))
  grad_x[b, k, r, s] = slope[b, k // width, k % width, r, s]
  grad_weight[k] = 0 if size == 0 else reduce_sum(weighed[b, k // width, k % width] for b in range(n))
  grad_bias[k] = reduce_sum(plain[b, k // width, k % width] for b in range(n))
test:
  reference: |
    centred = x.reshape(n, groups, -1).astype(np.longdouble)
    size = centred.shape[-1]
    for _ in range(2):
        centred = centred - accurate_sum(centred, -1, True) / size
    spread = np.sqrt(accurate_sum(centred**2, -1, True) / size + eps)
    gain = 1 if weight is None else weight[:, None, None]
    y = gain * (centred / spread).reshape(x.shape) + (0 if bias is None else bias[:, None, None])
    # An element may cancel against the mean, and then against the bias.
    reach = np.broadcast_to(abs(centred).max(-1, keepdims=True) / spread, centred.shape)
    terms = abs(gain) * reach.reshape(x.shape)
  textbook: |
    rows = x.reshape(n, groups, -1)
    centred = rows - np.mean(rows, -1, keepdims=True)
    y = (centred / np.sqrt(np.mean(centred * centred, -1, keepdims=True) + eps)).reshape(x.shape)
    y = y if weight is None else y * weight[:, None, None]
    y = y if bias is None else y + bias[:, None, None]
  domain:
    x: [-1e100, 1e100]
    weight: [-1e100, 1e100]
    eps: [1e-12, 1]
  tolerance:
    - {when: T == float64, ulp: 8, scale: terms, plus: "ulp(0.0, T) * abs(gain) * (1 + eps**-0.5)"}
    - {ulp: 0.501, plus: "sum_error(terms, size + 8, float64)"}
  backward:
    examples:
      - group_norm_backward(float32(np.ones((1, 2, 1, 0))), float32(np.ones((1, 2, 1, 0))), 1, float32([3, 4])).grad_weight == float32([0, 0])
  peers:
    numpy: |
      rows = x.reshape(len(x), groups, -1).astype(np.promote_types(T, np.float32), copy=False)
      y = rows - rows.mean(-1, keepdims=True)
      y *= (np.vecdot(y, y)[..., None] / y.shape[-1] + eps) ** -0.5
      y = y.reshape(x.shape)
      if weight is not None:
          y *= weight[:, None, None]
      if bias is not None:
          y += bias[:, None, None]
      y = y.astype(T, copy=False)
    torch: F.group_norm(x, groups, weight, bias, eps)
    jax: |
      rows = x.reshape(len(x), groups, -1).astype(jnp.promote_types(T, jnp.float32))
      y = jax.nn.standardize(rows, -1, epsilon=eps).reshape(x.shape)
      y = y if weight is None else y * weight[:, None, None]
      y = (y if bias is None else y + bias[:, None, None]).astype(T)
  examples:
    - group_norm(float32([[[[1]], [[5]], [[7]], [[3]]]]), 2, eps=0) == float32([[[[-1]], [[1]], [[1]], [[-1]]]])
    - group_norm(float32([[[[1]], [[5]]]]), 1, float32([2, 3]), float32([10, 20]), eps=0) == float32([[[[8]], [[23]]]])
    - group_norm(float32([[[[16777214, 16777215]], [[3e38, -3e38]]]]), 2, eps=0) == float32([[[[-1, 1]], [[1, -1]]]])
    - group_norm(float64([[[[0.1, 0.1, 0.1]], [[1, inf, 1]]]]), 2) == float64([[[[0, 0, 0]], [[nan, nan, nan]]]])
    - raises(ValueError, group_norm(np.ones((1, 3, 1, 1), float32), 2))
    - raises(ValueError, group_norm(np.ones((1, 2, 1, 1), float32), 2, eps=-1))
