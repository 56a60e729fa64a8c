doc: |
  The cosines and sines that `rope` takes, of the angles `position * base ** (-2 * i / dim)`.

  Each has the shape of `positions`, and then an axis of `dim // 2`. The angle is a float64, so a far
  position loses no accuracy. `base` must be positive and finite, and no result is NaN or inf unless
  the angle overflows. Empty `positions` give empty results.
archs: [cpu]
inputs:
  positions: I[...]
attrs:
  dim: int
  base: float = 10000
outputs:
  cos: float32[..., dim // 2]
  sin: float32[..., dim // 2]
dtypes:
  I: [int32, int64]
require:
  - check: dim >= 0
    error: dim must not be negative, got {dim}
  - check: 0 < base < inf
    error: base must be positive and finite, got {base}
body: |
  frequency[i] = pow(float64(base), float64(-2 * i) / dim)
  angle[..., i] = float64(positions) * frequency[i]
  cos[..., i] = cos(angle[..., i])
  sin[..., i] = sin(angle[..., i])
test:
  reference: |
    steps = np.arange(dim // 2, dtype=np.longdouble)
    angle = positions[..., None] / np.exp(np.log(np.longdouble(base)) * 2 * steps / dim)
    cos, sin = np.cos(angle), np.sin(angle)
    # The power magnifies the rounding of its exponent by log(base).
    drift = np.abs(angle) * 2.0**-53 * (3 + abs(math.log(base)))
  textbook: |
    angle = positions[..., None] * base ** (-2 * np.arange(dim // 2) / dim)
    cos, sin = np.cos(angle), np.sin(angle)
  domain:
    positions: [-1000, 2147483647]
    base: [0.5, 1e7]
  tolerance: {ulp: 0.501, plus: drift}
  peers:
    numpy: |
      angle = positions[..., None] * base ** (-2 * np.arange(dim // 2) / dim)
      cos, sin = np.cos(angle).astype(np.float32), np.sin(angle).astype(np.float32)
    torch: |
      angle = positions[..., None] * base ** (-2 * torch.arange(dim // 2, dtype=torch.float64) / dim)
      cos, sin = angle.cos().float(), angle.sin().float()
    jax: |
      angle = positions[..., None] * base ** (-2 * jnp.arange(dim // 2, dtype=jnp.float64) / dim)
      cos, sin = jnp.cos(angle).astype(jnp.float32), jnp.sin(angle).astype(jnp.float32)
  examples:
    - rope_table(int64([0, 10]), 4, base=100) == (float32([[1, 1], [-0.83907153, 0.54030231]]), float32([[0, 0], [-0.54402111, 0.84147098]]))
    - rope_table(int32(100003), 2) == (float32([0.98431483]), float32([-0.17642085]))
    - raises(ValueError, rope_table(int32([1]), 2, base=0))
    - raises(ValueError, rope_table(int32([1]), -2))
