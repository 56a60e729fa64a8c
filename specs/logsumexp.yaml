doc: |
  `log(sum(exp(x)))` over `axis`, or over all of `x`, without overflow.

  Integers and bools become float32. NaN gives NaN; otherwise +inf gives +inf. -inf adds nothing, so
  a row of only -inf gives -inf, as an empty row does. Both zeros count alike, and one alone gives
  +0.
archs: [cpu]
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: T}
promote: to_float
dtypes: {T: [floats]}
axis: axis
body: |
  peak = reduce_max(x)
  shift = peak if isfinite(peak) else 0
  y = log(wide_sum(exp(x - shift))) + shift
test:
  reference: |
    y = np.logaddexp.reduce(x.astype(np.longdouble), axis, keepdims=True, initial=-inf)
    # Each distance from the largest element is rounded, and counts by its share of the sum.
    top = np.max(x, axis, keepdims=True, initial=-inf)
    distance = np.nan_to_num((top - x) * np.exp(x - y)).sum(axis, keepdims=keepdims)
    terms = 1 + distance / 2 + np.nan_to_num(y - top).reshape(distance.shape)
    y = y.reshape(distance.shape)
  tolerance:
    - {when: T == float64, ulp: 1, plus: terms * 2.0**-52}
    - {ulp: 0.5, plus: terms * 2.0**-23}
  peers:
    numpy: |
      x = np.asarray(x, T)
      peak = np.max(x, axis, keepdims=True, initial=-np.inf)
      peak = np.where(np.isfinite(peak), peak, 0)
      total = np.exp(x - peak).sum(axis, keepdims=keepdims)
      y = np.add(np.log(total), peak.reshape(total.shape), out=out)
    torch: torch.logsumexp(x, tuple(range(x.ndim)) if axis is None else axis, keepdims, out=out)
    jax: jax.nn.logsumexp(x, axis, keepdims=keepdims)
  examples:
    - logsumexp(float32([1000, 1000])) == float32(1000.693147)
    - logsumexp(float32([[-inf, 3], [-inf, -inf], [inf, -inf]]), axis=1) == float32([3, -inf, inf])
    - logsumexp(float32([inf, nan])) == float32(nan)
    - logsumexp(float32([])) == float32(-inf)
