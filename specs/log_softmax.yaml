doc: |
  `x - log(sum(exp(x)))` along `axis`, without overflow.

  A result near 0 keeps its digits. Integers and bools become float32. -inf stays -inf, and a row's
  only finite element gives +0. A row that holds NaN or +inf, or only -inf, is NaN throughout. Both
  zeros count alike, and an empty `x` gives an empty result.
inputs: {x: T}
attrs: {axis: int = -1}
outputs: {y: T}
grad: [x]
promote: {cpu: to_float, ascend: by_kind}
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32, float64]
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
  power = exp(x - peak)
  rough = log1p(excess(power, x - peak)) if T == float64 else log(wide_sum(power))
  fine = log1p(excess(fine_power(x, peak), x - peak))
  # float16 has no result small enough to show the difference.
  is_enough = T == float16 or usually(not rough < 2.0**-20)
  log_sum = with_gradient_of(rough if is_enough else fine, log(wide_sum(power)))
  y = (x - peak) - cast_like(log_sum, x)
test:
  reference: |
    top = np.max(x, axis, keepdims=True)
    below = top - x.astype(np.longdouble)
    # longdouble rounds a distance too, by the part that this gives back.
    low = np.nan_to_num(np.where(abs(x) > abs(top), top - (below + x), (top - below) - x))
    others = np.where(below == 0, 0, np.exp(-below) * (1 - np.clip(low, -1, 1)))
    log_sum = np.log1p(accurate_sum(others, axis, True) + (np.sum(below == 0, axis, keepdims=True) - 1))
    y = 0 - (below + log_sum)
    # Each power counts by its share of the sum, and so does the rounding of its distance.
    share = np.nan_to_num(others * np.exp(-log_sum))
    moved = np.nan_to_num(share * below) / 2 * (log_sum > 2.0**-21)
    terms = (share + moved).sum(axis, keepdims=True) + 2.0**-22 * (log_sum > 2.0**-21) * (T != float64)
    terms = terms + x.shape[axis] * np.longdouble(2) ** -1023 * (log_sum > 0)
  tolerance:
    - {when: T == float64, ulp: 2.5, plus: terms * 2.0**-52}
    - {when: T == float32, ulp: 1.5, plus: terms * 2.0**-23}
    - {ulp: 0.51, plus: terms * 2.0**-23}
  cases:
    - log_softmax(float32([[0.3, -45.1, -50], [-80.7, 3.3, -inf], [2, 2, -45], [0, -14, -15]]))
    - log_softmax(float32([0] + [-92.1] * 5000))
    - log_softmax(float64([[0.3, -45.1, -50], [-680.7, 3.3, -inf], [2, 2, -45], [0, -9, -12]]))
    - log_softmax(bfloat16([[0.3, 1], [-45, -80]]), axis=0)
  backward:
    formula: |
      shifted = x - stop_gradient(np.max(x, axis, keepdims=True))
      y = shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))
    examples:
      - log_softmax_backward(float32([4, 0, 0]), float32([7, -inf, 7])) == [2, 0, -2]
  peers:
    numpy: |
      x = np.asarray(x, T)
      y = np.asarray(np.subtract(x, x.max(axis, keepdims=True, initial=-np.inf), out=out))
      y -= np.log(np.exp(y).sum(axis, keepdims=True))
    torch: torch.log_softmax(x, axis, dtype=T, out=out)
    jax: jax.nn.log_softmax(x, axis)
  textbook: |
    shifted = x - x.max(axis, keepdims=True)
    y = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
  examples:
    - log_softmax(float32([1e30, 1e30])) == float32([-0.6931472, -0.6931472])
    - log_softmax(float32([0, -45])) == float32([-2.86251858e-20, -45])
    - log_softmax(float32([[7, 0], [-inf, -200]]), axis=0) == float32([[0, 0], [-inf, -200]])
    - log_softmax(float32([[-inf, -inf], [inf, 0]])) == float32([[nan, nan], [nan, nan]])
