doc: |
  Undo `dynamic_quant`: each row along the last axis of `y`, times its `scale`.

  The product is found in float32, or in float64 for that `dtype`, and then rounded to `dtype`. NaN
  spreads, overflow gives inf, and 0 times inf gives NaN. An empty `y` gives an empty result.
archs: [cpu]
inputs:
  y: Q[..., n]
  scale: float32[...]
attrs: {dtype: D = float32}
outputs:
  x: D[..., n]
dtypes:
  Q: [float8_e4m3fn, float8_e5m2, int8]
  D: [floats]
  W: float64 if D == float64 else float32
require:
  - check: scale.ndim < y.ndim
    error: scale has one value for each row, so it needs fewer axes than y; got {scale.shape} and {y.shape}
body: x[..., j] = W(y[..., j]) * scale
test:
  reference: x = rounded(y * scale[..., None], W)
  peers:
    numpy: (y.astype(W) * np.asarray(scale, W)[..., None]).astype(D, copy=False)
    torch: (y.to(W) * torch.as_tensor(scale, dtype=torch.float32)[..., None]).to(D)
    jax: (y.astype(W) * jnp.asarray(scale, jnp.float32)[..., None]).astype(D)
  examples:
    - dynamic_dequant(int8([[1, 2], [3, -4]]), float32([10, 0.5])) == float32([[10, 20], [1.5, -2]])
    - dynamic_dequant(float8_e4m3fn([448, -0.0, nan]), float32(256), float16) == float16([inf, -0.0, nan])
    - dynamic_dequant(float8_e5m2([0, 1]), float32(inf)) == float32([nan, inf])
    - dynamic_dequant(int8([[], []]), float32([1, 1])).shape == (2, 0)
    - raises(ValueError, dynamic_dequant(int8([[1, 2], [3, 4]]), float32([[1], [2]])))
