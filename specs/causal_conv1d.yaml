doc: |
  Convolve each channel of `x[..., c, t]` with its own `weight[c, w]`, looking only backwards.

  `weight[:, -1]` meets the present element, and `x` counts as zeros before its start. The products are
  float32, or float64 for float64, and are added in float64. NaN spreads to the `w` results that see
  it, and an infinite weight gives NaN where it meets a zero. An empty `x` gives an empty result.
archs: [cpu]
inputs:
  x: T[..., c, t]
  weight: T[c, w]
  bias: T[c] = None
outputs:
  y: T[..., c, t]
grad: [x, weight, bias]
dtypes: {T: [floats]}
body: |
  padded[..., k, i] = x[..., k, i] if i >= 0 else 0
  total[..., k, i] = reduce_sum(weight[k, j] * padded[..., k, i + j - (w - 1)] for j in range(w))
  y[..., k, i] = total[..., k, i] if bias is None else total[..., k, i] + bias[k]
test:
  reference: |
    longer = np.concatenate([np.zeros((*x.shape[:-1], w)), x], -1)
    terms = np.lib.stride_tricks.sliding_window_view(longer, w, -1)[..., 1:, :] * weight[:, None]
    y = accurate_sum(terms, -1) + 0 + (0 if bias is None else bias[:, None])
    wide = float64 if T == float64 else float32
    slack = ulp(terms, wide).sum(-1) / 2 + ulp(abs(terms).sum(-1), wide) + ulp(y, wide) / 2
  domain:
    x: [-1e30, 1e30]
    weight: [-1000, 1000]
  tolerance: {ulp: 0.5, plus: slack}
  peers:
    numpy: |
      t, w, wide = x.shape[-1], weight.shape[1], np.promote_types(T, np.float32)
      longer = np.concatenate([np.zeros((*x.shape[:-1], w), wide), x], -1, dtype=wide)
      windows = np.lib.stride_tricks.sliding_window_view(longer, t, -1)[..., 1:, :]
      y = np.einsum("...cwt,cw->...ct", windows, weight.astype(wide))
      y = (y if bias is None else y + bias[:, None]).astype(T, copy=False)
    torch: |
      (c, t), w = x.shape[-2:], weight.shape[1]
      y = F.conv1d(x.reshape(math.prod(x.shape[:-2]), c, t), weight[:, None], bias, padding=w - 1, groups=c)
      y = y[..., :t].reshape(x.shape)
    jax: |
      t, w, wide = x.shape[-1], weight.shape[1], jnp.promote_types(T, jnp.float32)
      longer = jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(w, 0)]).astype(wide)
      y = sum(longer[..., j + 1 : j + 1 + t] * weight[:, j, None] for j in range(w))
      y = (y if bias is None else y + bias[:, None]).astype(T)
  examples:
    - causal_conv1d(float32([[1, 2, 3]]), float32([[10, 1]])) == float32([[1, 12, 23]])
    - causal_conv1d(float32([[[1, 2], [3, 4]]]), float32([[5, 1, 0], [0, 0, 2]]), float32([10, 20])) == float32([[[10, 11], [26, 28]]])
    - causal_conv1d(float16([[1, nan, 1, 1]]), float16([[1, 1]])) == float16([[1, nan, nan, 2]])
    - causal_conv1d(float32([[1, 1]]), float32([[inf, 1]])) == float32([[nan, inf]])
