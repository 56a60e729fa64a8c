doc: |
  `(x - mean) / sqrt(variance + eps) * weight + bias` for each row of the last axis.

  The variance divides by the row's length. A large mean does not cancel it, and it cannot overflow.
  Integers and bools become float32. NaN or inf makes its row NaN. A constant row normalises to
  zeros, or to NaN if `eps` is 0, and -0 less a zero mean stays -0. An empty `x` gives an empty
  result.
inputs:
  x: T[..., n]
  weight: T[n] = None
  bias: T[n] = None
attrs: {eps: float = 1e-5}
outputs: {y: T}
grad: [x, weight, bias]
promote: {cpu: to_float, ascend: by_kind}
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32]
max_rank: {ascend: 8}
axis: -1
require:
  - check: eps >= 0
    error: eps must not be negative, got {eps}
body: |
  var, mean = var_mean(x, axis=-1, correction=0)
  normed = computed_as((x - mean) / sqrt(var + eps), standardized(x, eps, T))
  shifted = normed if bias is None else normed + bias
  y = shifted if weight is None else normed * weight if bias is None else fma(normed, weight, bias)
# The careful form, in which a large mean cancels nothing and no square overflows.
define: |
  from rms_norm import is_double, rescaler, tangent
  from var_mean import centred, recentred, scatter, square_guard

  # (v - average) / sqrt(variance + eps) over the whole range. The average is taken off as a high
  # and a low part. The factor overflows only for a constant row, which eps > 0 must send to 0.
  def standardized(v, eps, dtype):
      v = recentred(v)
      guard = square_guard(v, eps)
      root = sqrt(scatter(v, guard, dtype) / count() + eps * guard * guard)
      high = float64(float32(wide_mean(v)))
      low = (wide_sum(v) - high * count()) / count()
      unit = guard if is_double(v) else rescaler(root + abs(high), v)
      narrow = v * float32(unit) - float32(high * unit) - float32(low * unit)
      wide = centred(v, guard)
      factor = cast_like(1 / root if is_double(v) else 1 / (root * unit), v)
      finite = min(factor, largest(dtype_of(v))) if eps > 0 else factor
      normed = (wide if is_double(v) else narrow) * finite
      return with_gradient_of(normed, wide * (1 / root) if is_double(v) else tangent(v, normed, root, wide_mean(v), True))
test:
  reference: |
    n, centred = x.shape[-1], x
    for _ in range(2):
        centred = centred - accurate_sum(centred, -1, True) / n
    spread = np.sqrt(accurate_sum(centred**2, -1, True) / n + eps)
    gain = 1 if weight is None else weight
    y = gain * centred / spread + (0 if bias is None else bias)
    # An element may cancel against the mean, and then against the bias.
    terms = np.abs(gain) * (np.abs(centred) + np.abs(centred).mean(-1, keepdims=True)) / spread
  domain: {eps: [0, 1]}
  tolerance:
    - {when: bits(T) == 16, ulp: 0.51, plus: "4 * ulp(terms, float32)"}
    - {ulp: 5, scale: terms}
  cases:  # a long row that is constant but for one step
    - layer_norm(float16([2047] * 100002 + [2046]), eps=0)
    - layer_norm(float32([2**24 - 1] * 100002 + [2**24 - 2]), eps=0)
  peers:
    numpy: |
      wide = x.astype(np.promote_types(T, np.float32), copy=False)
      y = wide - wide.mean(-1, keepdims=True)
      y *= (np.vecdot(y, y)[..., None] / x.shape[-1] + eps) ** -0.5
      if weight is not None:
          y *= weight
      if bias is not None:
          y += bias
      y = y.astype(T, copy=False)
    torch: F.layer_norm(x, x.shape[-1:], weight, bias, eps)
    jax: |
      y = jax.nn.standardize(x.astype(jnp.promote_types(T, jnp.float32)), -1, epsilon=eps)
      y = y if weight is None else y * weight
      y = (y if bias is None else y + bias).astype(T)
  textbook: |
    centred = x - x.mean(-1, keepdims=True)
    y = centred * (1 / np.sqrt(np.mean(centred * centred, -1, keepdims=True) + eps))
    y = y if weight is None else y * weight
    y = y if bias is None else y + bias
  examples:
    - layer_norm(float32([1, 5]), float32([2, 3]), float32([10, 20]), eps=0) == float32([8, 23])
    - layer_norm(float32([[16777214, 16777215], [3e38, -3e38]]), eps=0) == float32([[-1, 1], [1, -1]])
    - layer_norm(float64([[2**53 - 2, 2**53 - 1], [1e308, -1e308]]), eps=0) == float64([[-1, 1], [1, -1]])
    - layer_norm(float64([[1e300, 1e300, 1e300], [1, inf, 1]])) == float64([[0, 0, 0], [nan, nan, nan]])
    - layer_norm(float32([0, 0, 0, 0, 5]), float32([2**127] * 5), float32([-(2**127)] * 5), eps=0) == float32([-1.5 * 2**127] * 4 + [2**127])
    - raises(ValueError, layer_norm(float32([1, 2]), bias=float32([1])))
