doc: |
  The variance and the mean of `x` over `axis`, or over all of it.

  The variance of n elements divides by `n - correction`, and is NaN unless that is positive. A
  large mean does not cancel it, and nothing overflows on the way. Integers and bools become
  float32. NaN or inf makes the variance NaN. An empty row gives NaN for both; zeros of either sign
  give +0.
archs: [cpu]
inputs: {x: T}
attrs:
  axis: axes = None
  correction: float = 1
  keepdims: bool = False
outputs: {var: T, mean: T}
grad: [x]
promote: to_float
dtypes: {T: [floats]}
axis: axis
body: |
  average = reduce_sum(x) / count()
  plain = reduce_sum(square(x - average)) / (count() - correction)
  var = computed_as(plain, variance(x, correction, T))
  mean = computed_as(average, safe_mean(x))
# The careful form of the variance, with a fast one for each dtype in `scatter`.
define: |
  from rms_norm import guard_unless, is_double, nearest

  # A large average does not cancel it, and nothing overflows on the way.
  def variance(v, correction, dtype):
      v = recentred(v)
      guard = square_guard(v, 0)
      spread = scatter(v, guard, dtype) / (count() - correction) / guard / guard
      return with_gradient_of(spread if count() > max(correction, 0) else nan, spread)

  # The sum of squared deviations, times guard^2, for values that were stored as `dtype`. In float64
  # the average's own rounding counts. For float32 one pass will do, unless over 10 bits cancel.
  def scatter(v, guard, dtype):
      offset = deviation(v, guard)
      squares = reduce_sum(square(offset), compensate=is_double(v))
      corrected = max(count() * squares - square(reduce_sum(offset)), 0) / count()
      plain = wide_sum_of_squares(v) - wide_sum(v) * wide_mean(v)
      single = plain if usually(plain * 1024 >= wide_sum_of_squares(v)) else squares
      total = corrected if is_double(v) else one_pass_scatter(v, dtype) if bits(dtype) <= 16 else single
      return with_gradient_of(total, wide_sum(stop_gradient(centred(v, guard)) * float64(v)) * (2 * guard))

  # The sum of squared deviations in one pass, for values of a 16-bit dtype. Where it could cancel,
  # the elements are all near `pivot`, and then float64 holds both sums and these products exactly.
  def one_pass_scatter(v, dtype):
      pivot = float64(cast(wide_mean(v), dtype))
      excess = wide_sum(v) - pivot * count()
      squares = wide_sum_of_squares(v) - pivot * (wide_sum(v) + excess)
      return max(squares - square(excess) / count(), 0)

  # Each element less the row's rounded average, times `guard`, in float64.
  def deviation(v, guard):
      return v * guard - stop_gradient(safe_mean(v)) * guard if is_double(v) else float64(v) - wide_mean(v)

  # That again, less what the rounding of a float64 average leaves in it.
  def centred(v, guard):
      offset = deviation(v, guard)
      return offset - wide_mean(offset) if is_double(v) else offset

  # Narrower types are squared in float64. That one has nothing wider, and is rescaled instead.
  def square_guard(v, eps):
      size = reduce_sum(abs(v), compensate=False)
      is_moderate = size == 0 or 2.0**-300 < size < 2.0**400
      return guard_unless(is_moderate, v, eps)

  # Exact integers differ from a value near their mean by what float64 holds well enough.
  def recentred(v):
      pivot = wide_mean(nearest(v))
      return nearest(v - (pivot if abs(pivot) < 2.0**65 else 0)) if is_exact(v) else v
test:
  reference: |
    n = accurate_sum(np.ones_like(x), axis, keepdims)
    mean = (accurate_sum(x, axis, keepdims) + 0) / n
    # Integers are added exactly. What is left is the error of this longdouble sum.
    size = np.abs(x).sum(axis, keepdims=keepdims) / n * (2.0**-36 if is_exact else 1)
    centred = x
    for _ in range(2):
        centred = centred - accurate_sum(centred, axis, True) / n.max()
    var = accurate_sum(centred**2, axis, keepdims) / (n - correction)
    var = np.where((n > correction) & (n > 0), var, nan)
  domain: {correction: [0, 3]}
  tolerance:
    - {outputs: [var], when: T == float64, ulp: 6}
    - {outputs: [var], ulp: 0.51}
    - {when: T == float64, ulp: 2, scale: size}
    - {ulp: 1, scale: size}
  cases:  # a long row that is constant but for one step
    - var_mean(bfloat16([255] * 100002 + [254]))
    - var_mean(float64([2**53 - 1] * 100002 + [2**53 - 2]))
  peers:
    numpy: |
      mean = np.mean(x, axis, keepdims=True)
      var = np.var(x, axis, ddof=correction, keepdims=keepdims, mean=mean)
      mean = mean.reshape(var.shape)
    torch: torch.var_mean(x, axis, correction=correction, keepdim=keepdims)
    jax: jnp.var(x, axis, ddof=correction, keepdims=keepdims), jnp.mean(x, axis, keepdims=keepdims)
  textbook: |
    centred = x - x.mean(axis, keepdims=True)
    mean = x.mean(axis, keepdims=keepdims)
    var = (centred * centred).sum(axis, keepdims=keepdims) / (x.size // mean.size - correction)
  examples:
    - var_mean(float32([1, 2, 6])) == (float32(7), float32(3))
    - var_mean(int32([[1, 3], [5, 5]]), axis=1, correction=0) == (float32([1, 0]), float32([2, 5]))
    - var_mean(float32([16777213, 16777214, 16777215])) == (float32(1), float32(16777214))
    - var_mean(float64([2**53 - 1, 2**53 - 2])).var == float64(0.5)
    - var_mean(int64([2**62 + 1, 2**62 + 2, 2**62 + 3])).var == float32(1)
    - var_mean(float32([4])) == (float32(nan), float32(4))
    - var_mean(float64([1.5e308, 1.5e308, 1.5e308])) == (float64(0), float64(1.5e308))
