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
promote: to_float
dtypes: {T: [floats]}
axis: axis
body: |
  var = variance(x, correction, T)
  mean = safe_mean(x)
test:
  reference: |
    n = accurate_sum(np.ones_like(x), axis, keepdims)
    mean = (accurate_sum(x, axis, keepdims) + 0) / n
    centred = x
    for _ in range(2):
        centred = centred - accurate_sum(centred, axis, True) / n.max()
    var = accurate_sum(centred**2, axis, keepdims) / (n - correction)
    var = np.where((n > correction) & (n > 0), var, nan)
  domain: {correction: [0, 3]}
  tolerance:
    - {outputs: [var], when: T == float64, ulp: 6}
    - {outputs: [var], ulp: 0.51}
    - {when: T == float64, ulp: 2, scale: "np.abs(x).sum(axis, keepdims=keepdims) / n"}
    - {ulp: 1, scale: "np.abs(x).sum(axis, keepdims=keepdims) / n"}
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
  examples:
    - var_mean(float32([1, 2, 6])) == (float32(7), float32(3))
    - var_mean(int32([[1, 3], [5, 5]]), axis=1, correction=0) == (float32([1, 0]), float32([2, 5]))
    - var_mean(float32([16777213, 16777214, 16777215])) == (float32(1), float32(16777214))
    - var_mean(float64([2**53 - 1, 2**53 - 2])).var == float64(0.5)
    - var_mean(int64([2**62 + 1, 2**62 + 2, 2**62 + 3])).var == float32(1)
    - var_mean(float32([4])) == (float32(nan), float32(4))
    - var_mean(float64([1.5e308, 1.5e308, 1.5e308])) == (float64(0), float64(1.5e308))
