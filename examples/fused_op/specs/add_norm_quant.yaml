doc: |
  Add a residual, RMS-normalise each row, and quantise it to fp8 with a scale of its own.

  `y * scale` approximates the normalised, weighted `total`. `scale` is at least 2^-20, so a row of
  zeros stays zeros. NaN or inf in `total` makes that row's `y` and `scale` NaN.
archs: [cpu]
inputs:
  x: T[..., n]
  residual: T[..., n]
  weight: T[n]
attrs: {eps: float = 1e-6}
outputs: {y: float8_e4m3fn, scale: float32, total: T}
dtypes:
  T: [float16, bfloat16, float32]
axis: -1
require:
  - check: eps > 0
    error: eps must be positive, got {eps}
  - check: n > 0
    error: rows must not be empty, got shape {x.shape}
# The norm is one factor for the whole row, so both reductions fit in the first of two passes.
body: |
  total = T(x + residual)
  weighted = total * weight
  root = sqrt(wide_sum_of_squares(total) / count() + eps)
  step = max(reduce_max(abs(weighted)) / root / largest(float8_e4m3fn), exp2(-20))
  y = cast(weighted * float32(1 / (root * step)), float8_e4m3fn, saturate=True)
  scale = step
test:
  reference: |
    total = rounded(x + residual, T)
    normed = weight * total / np.sqrt(np.mean(total**2, -1, keepdims=True) + eps)
    step = np.maximum(np.abs(normed).max(-1, keepdims=True) / 448, 2**-20)
    y, scale = normed / step, step[..., 0]
  domain: {x: [-1000, 1000], residual: [-1000, 1000], weight: [-8, 8]}
  tolerance:
    - {outputs: [y], ulp: 0.501}
    - {outputs: [scale], ulp: 1.5}
  peers:
    numpy: |
      total = x + residual
      wide = total.astype(np.float32, copy=False)
      normed = wide * (np.vecdot(wide, wide)[..., None] / x.shape[-1] + eps) ** -0.5 * weight
      scale = np.maximum(np.abs(normed).max(-1) / 448, 2**-20)
      y = np.clip(normed / scale[..., None], -448, 448).astype("float8_e4m3fn")
    torch: |
      total = x + residual
      normed = F.rms_norm(total.float(), total.shape[-1:], weight.float(), eps)
      scale = normed.abs().amax(-1).div_(448).clamp_(min=2**-20)
      y = normed.div_(scale[..., None]).clamp_(-448, 448).to(torch.float8_e4m3fn)
    jax: |
      total = x + residual
      wide = total.astype(jnp.float32)
      normed = wide * jax.lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + eps) * weight
      scale = jnp.maximum(jnp.abs(normed).max(-1) / 448, 2**-20)
      y = jnp.clip(normed / scale[..., None], -448, 448).astype(jnp.float8_e4m3fn)
  examples:
    - add_norm_quant(float32([99, 0]), float32([1, -100]), float32([7, 3.5])) == (float8_e4m3fn([448, -224]), float32(1 / 64), float32([100, -100]))
    - add_norm_quant(float16([2]), float16([-2]), float16([3])) == (float8_e4m3fn([0]), float32(2**-20), float16([0]))
