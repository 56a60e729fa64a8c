doc: |
  Undo `mx_quant`: each 32 elements of the last axis of `y`, times their `scale`.

  The last block may be short. The product is rounded once to `dtype`, and overflow gives inf. A NaN
  `scale` makes its block NaN, and an empty `y` gives an empty result.
archs: [cpu]
inputs:
  y: Q[..., n]
  scale: float8_e8m0fnu[..., (n + 31) // 32]
attrs: {dtype: D = float32}
outputs:
  x: D[..., n]
dtypes:
  Q: [float8_e4m3fn, float8_e5m2, float4_e2m1fn]
  D: [floats]
  W: float64 if D == float64 else float32
body: x[..., j] = W(y[..., j]) * scale[..., j // 32]
test:
  reference: x = y * np.repeat(scale, 32, -1)[..., :n]
  peers:
    numpy: |
      n = y.shape[-1]
      wide = np.pad(y.astype(W), [(0, 0)] * (y.ndim - 1) + [(0, -n % 32)]) if n % 32 else y.astype(W)
      blocks = wide.reshape(*y.shape[:-1], scale.shape[-1], 32) * scale.astype(W)[..., None]
      x = blocks.reshape(*blocks.shape[:-2], wide.shape[-1])[..., :n].astype(D, copy=False)
    torch: |
      n = y.shape[-1]
      wide = F.pad(y.to(W), (0, -n % 32)) if n % 32 else y.to(W)
      x = (wide.unflatten(-1, (scale.shape[-1], 32)) * scale.to(W)[..., None]).flatten(-2)[..., :n].to(D)
    jax: (y.astype(W) * jnp.repeat(scale.astype(W), 32, -1)[..., :y.shape[-1]]).astype(D)
  examples:
    - mx_dequant(float8_e4m3fn([256, -80, -0.0]), float8_e8m0fnu([2**-8])) == float32([1, -0.3125, -0.0])
    - mx_dequant(float4_e2m1fn([1] * 32 + [6]), float8_e8m0fnu([2, 0.25]), bfloat16) == bfloat16([2] * 32 + [1.5])
    - mx_dequant(float8_e5m2([[0, 1], [1, 2]]), float8_e8m0fnu([[nan], [2**127]])) == float32([[nan, nan], [2**127, inf]])
    - raises(ValueError, mx_dequant(float8_e4m3fn([1] * 33), float8_e8m0fnu([1])))
