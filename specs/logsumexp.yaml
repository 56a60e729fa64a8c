doc: |
  `log(sum(exp(x)))` over `axis`, or over all of `x`, without overflow.

  Small terms are not lost beside the largest, and a result near 0 is worked out in float64.
  Integers and bools become float32. NaN gives NaN; otherwise +inf gives +inf. -inf adds nothing, so
  a row of only -inf gives -inf, as an empty row does. Both zeros count alike, and one alone gives
  +0.
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: T}
grad: [x]
promote: to_float
integers: float64
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32]
max_rank: {ascend: 8}
axis: axis
define: |
  # exp(v - peak) in float64, with the rounding of the difference put back.
  def fine_power(v, peak):
      high = float64(v) - peak
      taken = high - v
      low = (v - (high - taken)) - (peak + taken)
      return fma(exp(high), low if high > -800 else 0, exp(high)) if T == float64 else exp(high)

  # The sum of the powers less 1. Those of the peak are added apart, so that they swamp no others.
  def excess(power, distance):
      peaks = reduce_sum(power if distance == 0 else 0, compensate=False)
      return wide_sum(0 if distance == 0 else power) + (peaks - 1)
body: |
  peak = stop_gradient(reduce_max(x))
  shift = peak if isfinite(peak) else 0
  power = exp(x - shift)
  log_sum = log1p(excess(power, x - shift)) if T == float64 else log(wide_sum(power))
  fine = log1p(excess(fine_power(x, shift), x - shift))
  # The result is tiny, or a negative peak has cancelled ten bits of it.
  is_small = abs(log_sum + shift) < fma(log_sum, 2.0**-10, 2.0**-20)
  y = with_gradient_of(log_sum if usually(not is_small) else fine, log(wide_sum(power))) + shift
test:
  reference: |
    top = np.max(x, axis, keepdims=True, initial=-inf)
    top = np.where(np.isfinite(top), top, 0)
    below = top - x.astype(np.longdouble)
    # longdouble rounds a distance too, by the part that this gives back.
    low = np.nan_to_num(np.where(abs(x) > abs(top), top - (below + x), (top - below) - x))
    others = np.where(below == 0, 0, np.exp(-below) * (1 - np.clip(low, -0.5, 0.5)))
    log_sum = np.log1p(accurate_sum(others, axis, True) + (np.sum(below == 0, axis, keepdims=True) - 1))
    y = log_sum + top
    # Each power counts by its share of the sum, and so does the rounding of its distance.
    share = np.nan_to_num(others * np.exp(-log_sum))
    terms = share.sum(axis, keepdims=True) + np.nan_to_num(log_sum, posinf=0, neginf=0)
    moved = np.nan_to_num(share * below).sum(axis, keepdims=True) / 2
    rough = (terms + moved) * 2.0 ** (-52 if T == float64 else -23) + 2.0**-45 * (T != float64)
    fine = (2 * terms + (T != float64) * moved) * 2.0**-52 + (log_sum > 0) * x.size * 2.0**-1074
    slack = np.where(abs(y) < np.fmax(2.0**-21, np.fmin(log_sum, 1) * 2.0**-11), fine, rough)
    shape = x.sum(axis, keepdims=keepdims).shape
    y, slack = y.reshape(shape), slack.reshape(shape)
  tolerance:
    - {when: T == float64, ulp: 1, plus: slack}
    - {ulp: 0.5, plus: slack}
  cases:
    - logsumexp(float32([[0, -45.1, -50], [-80.7, 1e-30, -inf], [0, 0, -45], [0, -14, -15]]), 1)
    - logsumexp(float64([[0, -45.1, -50], [-680.7, 1e-300, -inf], [0, 0, -45], [0, -9, -12]]), 1)
    - logsumexp(float64([[3e-15, -32.5], [1.5e-15, -16.5]]), 1)  # the distance loses the peak
    - logsumexp(float32(np.log([0.1, 0.2, 0.3, 0.4])))
    - logsumexp(bfloat16([0, -45]))
  backward:
    formula: |
      top = np.max(x, axis, keepdims=True)
      y = np.log(np.sum(np.exp(x - stop_gradient(top)), axis, keepdims=True)) + stop_gradient(top)
    examples:
      - logsumexp_backward(float32(4), float32([7, -inf, 7])) == [2, 0, 2]
  peers:
    numpy: |
      x = np.asarray(x, T)
      peak = np.max(x, axis, keepdims=True, initial=-np.inf)
      peak = np.where(np.isfinite(peak), peak, 0)
      total = np.exp(x - peak).sum(axis, keepdims=keepdims)
      y = np.add(np.log(total), peak.reshape(total.shape), out=out)
    torch: torch.logsumexp(x, tuple(range(x.ndim)) if axis is None else axis, keepdims, out=out)
    jax: jax.nn.logsumexp(x, axis, keepdims=keepdims)
  textbook: |
    top = x.max(axis, keepdims=True)
    y = top + np.log(np.exp(x - top).sum(axis, keepdims=True))
    y = y if keepdims else y.squeeze(axis)
  examples:
    - logsumexp(float32([1000, 1000])) == float32(1000.693147)
    - logsumexp(float32([0, -45])) == float32(2.86251858e-20)
    - logsumexp(float32([[-inf, 3], [-inf, -inf], [inf, -inf]]), axis=1) == float32([3, -inf, inf])
    - logsumexp(float32([inf, nan])) == float32(nan)
    - logsumexp(float32([])) == float32(-inf)
