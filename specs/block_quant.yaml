doc: |
  Quantize a matrix to float8_e4m3fn, with one scale for each square of `block` by `block` elements.

  `scale` is the square's largest magnitude over 448, as a float32, or 1 where that is 0. One too
  large for float32 saturates. Squares at the edges may be short, and an empty matrix has none. `y` is
  `x / scale`, found in float32 (float64 for a float64 `x`), rounded with ties to even, and saturated.
  A NaN makes its square's `scale` and `y` NaN.
  An inf makes `scale` inf, so `y` is NaN there and 0 in the rest of the square.
archs: [cpu]
inputs:
  x: T[..., m, n]
attrs: {block: int = 128}
outputs:
  y: float8_e4m3fn[..., m, n]
  scale: float32[..., -(-m // block), -(-n // block)]
dtypes:
  T: [floats]
require:
  - check: block >= 1
    error: block must be at least 1, got {block}
body: |
  amax[..., p, q] = reduce_max(
      abs(x[..., r, c])
      for r in range(block * p, min(block * p + block, m))
      for c in range(block * q, min(block * q + block, n)))
  ratio[..., p, q] = amax[..., p, q] / 448
  step[..., p, q] = float32(ratio[..., p, q] if isinf(ratio[..., p, q]) else min(ratio[..., p, q], largest(float32)))
  scale[..., p, q] = 1 if step[..., p, q] == 0 else step[..., p, q]
  y[..., i, j] = cast(x[..., i, j] / scale[..., i // block, j // block], float8_e4m3fn, saturate=True)
test:
  reference: |
    amax = np.maximum.reduceat(np.abs(x), np.arange(0, m, block), axis=-2)
    amax = np.maximum.reduceat(amax, np.arange(0, n, block), axis=-1)
    work = float64 if T == float64 else float32
    scale = rounded(rounded(exact_divide(amax, 448), work), float32)
    scale[scale == 0] = 1
    scale[np.isinf(scale) & np.isfinite(amax)] = np.finfo(np.float32).max
    spread = scale[..., np.arange(m)[:, None] // block, np.arange(n) // block]
    y = round_to(rounded(exact_divide(x, spread), work), float8_e4m3fn, saturate=True)
  domain: {block: [1, 160]}
  peers:
    numpy: |
      import ml_dtypes
      *lead, m, n = x.shape
      wide = x.astype(np.float64 if T == np.float64 else np.float32, copy=False)
      if m % block or n % block:
          wide = np.pad(wide, [(0, 0)] * len(lead) + [(0, -m % block), (0, -n % block)])
      squares = wide.reshape(*lead, -(-m // block), block, -(-n // block), block)
      scale = (np.abs(squares).max(-3).max(-1) / 448).astype(np.float32)
      scale[scale == 0] = 1
      scaled = squares / scale[..., None, :, None]
      y = np.clip(scaled, -448, 448, out=scaled).reshape(wide.shape)[..., :m, :n].astype(ml_dtypes.float8_e4m3fn)
    torch: |
      *lead, m, n = x.shape
      padded = F.pad(x, (0, -n % block, 0, -m % block)) if m % block or n % block else x
      squares = padded.reshape(*lead, -(-m // block), block, -(-n // block), block)
      scale = (squares.abs().amax((-3, -1)).to(torch.promote_types(T, torch.float32)) / 448).float()
      scale.masked_fill_(scale == 0, 1)
      scaled = (squares / scale[..., None, :, None]).clamp_(-448, 448)
      y = scaled.reshape(padded.shape)[..., :m, :n].to(torch.float8_e4m3fn)
    jax: |
      *lead, m, n = x.shape
      wide = x.astype(jnp.promote_types(T, jnp.float32))
      wide = jnp.pad(wide, [(0, 0)] * len(lead) + [(0, -m % block), (0, -n % block)])
      squares = wide.reshape(*lead, -(-m // block), block, -(-n // block), block)
      scale = (jnp.abs(squares).max((-3, -1)) / 448).astype(jnp.float32)
      scale = jnp.where(scale == 0, 1, scale)
      scaled = jnp.clip(squares / scale[..., None, :, None], -448, 448)
      y = scaled.reshape(wide.shape)[..., :m, :n].astype(jnp.float8_e4m3fn)
  examples:
    - block_quant(float32([[1] * 3] * 128 + [[896] * 3] * 2)).scale == float32([[1 / 448], [2]])
    - block_quant(float16([[896, -34, 0], [2, 1, -0.0]]), 2) == (float8_e4m3fn([[448, -16, 0], [1, 0.5, -0.0]]), float32([[2, 1]]))
    - block_quant(float32([[nan, 1, inf, -1]]), 2) == (float8_e4m3fn([[nan, nan, nan, -0.0]]), float32([[nan, inf]]))
    - block_quant(float32([[1e-45]])) == (float8_e4m3fn([[0]]), float32([[1]]))
    - block_quant(float64([[1e300, -2**128]])) == (float8_e4m3fn([[448, -1]]), float32([[3.4028235e38]]))
    - block_quant(float32([[], []])).scale.shape == (1, 0)
    - raises(ValueError, block_quant(float32([[1]]), 0))
