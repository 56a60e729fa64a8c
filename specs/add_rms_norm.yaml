doc: |
  `total = x + residual` and `y = rms_norm(total, weight, eps)`, in one kernel.

  `total` is rounded to its dtype before it is normalised, so the bits are those of the two separate
  ops. NaN in it makes that row of `y` NaN; inf becomes NaN and makes the rest of the row zero.
  Zeros keep their sign, but a row of them is NaN if `eps` is 0. Empty inputs give empty results.
inputs:
  x: T[..., n]
  residual: T[..., n]
  weight: T[n] = None
attrs: {eps: float = 1e-6}
outputs: {y: T, total: T}
grad: [x, residual, weight]
promote: {cpu: to_float, ascend: by_kind}
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32]
    ascend910, ascend310b: [float16, bfloat16, float32]
max_rank: {ascend: 8}
axis: -1
require:
  - check: eps >= 0
    error: eps must not be negative, got {eps}
body: |
  total = T(x + residual)
  y = rms_norm(total, weight, eps)
test:
  reference: |
    total = rounded(exact_fma(x, 1, residual), T)
    length = np.sqrt(accurate_sum(total**2, -1, True) + x.shape[-1] * np.longdouble(eps))
    y = total * (1 if weight is None else weight) * np.sqrt(np.longdouble(x.shape[-1])) / length
  domain: {eps: [0, 1]}
  tolerance:
    - {outputs: [y], when: bits(T) == 16, ulp: 0.51}
    - {outputs: [y], when: T == float32, ulp: 3}
    - {outputs: [y], ulp: 4}
  peers:
    numpy: |
      total = np.add(x, residual, dtype=T)
      wide = total.astype(np.promote_types(T, np.float32), copy=False)
      y = wide * (np.vecdot(wide, wide)[..., None] / x.shape[-1] + eps) ** -0.5
      if weight is not None:
          y *= weight
      y = y.astype(T, copy=False)
    torch: |
      total = x + residual
      y = F.rms_norm(total, total.shape[-1:], weight, eps)
    jax: |
      total = x + residual
      wide = total.astype(jnp.promote_types(T, jnp.float32))
      y = wide * jax.lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + eps)
      y = (y if weight is None else y * weight).astype(T)
  textbook: |
    total = x + residual
    y = total * (1 / np.sqrt(np.mean(total * total, -1, keepdims=True) + eps))
    y = y if weight is None else y * weight
  examples:
    - add_rms_norm(float32([0, -3]), float32([1, -4]), float32([10, 5]), 0) == (float32([2, -7]), float32([1, -7]))
    - add_rms_norm(bfloat16([256, 256]), bfloat16([1, 0]), eps=0) == (bfloat16([1, 1]), bfloat16([256, 256]))
    - raises(ValueError, add_rms_norm(float32([1, 2]), float32([1, 2]), float32([1])))
