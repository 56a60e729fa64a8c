doc: |
  Undo `block_quant`: each square of `block` by `block` elements of `y`, times its `scale`.

  The product is found in float32, or in float64 for that `dtype`, and then rounded to `dtype`. NaN
  spreads, overflow gives inf, and 0 times inf gives NaN. An empty `y` gives an empty result.
archs: [cpu]
inputs:
  y: float8_e4m3fn[..., m, n]
  scale: float32[..., -(-m // block), -(-n // block)]
attrs: {block: int = 128, dtype: D = float32}
outputs:
  x: D[..., m, n]
dtypes:
  D: [floats]
  W: float64 if D == float64 else float32
require:
  - check: block >= 1
    error: block must be at least 1, got {block}
body: x[..., i, j] = W(y[..., i, j]) * scale[..., i // block, j // block]
test:
  reference: x = rounded(y * scale.repeat(block, -2)[..., :m, :].repeat(block, -1)[..., :n], W)
  domain: {block: [1, 160]}
  peers:
    numpy: |
      m, n = y.shape[-2:]
      if m % block or n % block:
          x = y.astype(W) * scale.repeat(block, -2)[..., :m, :].repeat(block, -1)[..., :n]
      else:
          squares = y.astype(W).reshape(*y.shape[:-2], m // block, block, n // block, block)
          x = squares * scale[..., None, :, None]
          x = x.reshape(*x.shape[:-4], m, n)
      x = x.astype(D, copy=False)
    torch: |
      m, n = y.shape[-2:]
      wide = F.pad(y.to(W), (0, -n % block, 0, -m % block)) if m % block or n % block else y.to(W)
      squares = wide.reshape(*y.shape[:-2], scale.shape[-2], block, scale.shape[-1], block)
      x = (squares * scale[..., None, :, None]).flatten(-4, -3).flatten(-2)[..., :m, :n].to(D)
    jax: |
      m, n = y.shape[-2:]
      x = (y.astype(W) * scale.repeat(block, -2)[..., :m, :].repeat(block, -1)[..., :n]).astype(D)
  examples:
    - block_dequant(float8_e4m3fn([[1, 2, 3], [4, 5, 6], [7, 8, -0.0]]), float32([[1, 10], [100, 2]]), 2) == float32([[1, 2, 30], [4, 5, 60], [700, 800, -0.0]])
    - block_dequant(float8_e4m3fn([[448, nan]]), float32([[256]]), dtype=float16) == float16([[inf, nan]])
    - block_dequant(float8_e4m3fn([[0]]), float32([[inf]])) == float32([[nan]])
    - raises(ValueError, block_dequant(float8_e4m3fn([[1, 2, 3]]), float32([[1]]), 2))
    - raises(ValueError, block_dequant(float8_e4m3fn([[1]]), float32([[1]]), 0))
