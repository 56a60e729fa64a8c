doc: |
  `exp(x) / sum(exp(x))` along `axis`, without overflow.

  Integers and bools become float32. -inf gives +0. A row that holds NaN or +inf, or only -inf, is
  NaN throughout. Both zeros count alike, and an empty `x` gives an empty result.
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
body: |
  power = exp(x - stop_gradient(reduce_max(x)))
  y = power * cast_like(1 / wide_sum(power), x)
test:
  reference: |
    below = np.max(x, axis, keepdims=True) - x
    y = np.exp(-below - np.log(accurate_sum(np.exp(-below), axis, True)))
    # Rounding a distance from the largest element changes its exponential in proportion.
    moved = np.nan_to_num(y * below)
    slack = (moved + y * moved.sum(axis, keepdims=True)) * 2.0 ** (-53 if T == float64 else -24)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.51}
    - {ulp: 4, plus: slack}
  backward:
    formula: |
      power = np.exp(x - stop_gradient(np.max(x, axis, keepdims=True)))
      y = power / np.sum(power, axis, keepdims=True)
    examples:
      - softmax_backward(float32([4, 9, 0]), float32([7, -inf, 7])) == [1, 0, -1]
  peers:
    numpy: |
      x = np.asarray(x, T)
      y = np.asarray(np.subtract(x, x.max(axis, keepdims=True, initial=-np.inf), out=out))
      np.exp(y, out=y)
      y /= y.sum(axis, keepdims=True)
    torch: torch.softmax(x, axis, dtype=T, out=out)
    jax: jax.nn.softmax(x, axis)
  textbook: |
    power = np.exp(x - x.max(axis, keepdims=True))
    y = power * (1 / power.sum(axis, keepdims=True))
  examples:
    - softmax(float32([1000, -inf, 1000])) == float32([0.5, 0, 0.5])
    - softmax(float32([[0, 5], [1.0986123, 5]]), axis=0) == float32([[0.25, 0.5], [0.75, 0.5]])
    - softmax(float32([[-inf, -inf], [inf, 0]])) == float32([[nan, nan], [nan, nan]])
