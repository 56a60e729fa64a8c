doc: |
  `x - log(sum(exp(x)))` along `axis`, without overflow.

  Integers and bools become float32. -inf stays -inf, and a row's only finite element gives +0. A
  row that holds NaN or +inf, or only -inf, is NaN throughout. Both zeros count alike, and an empty
  `x` gives an empty result.
archs: [cpu]
inputs: {x: T}
attrs: {axis: int = -1}
outputs: {y: T}
promote: to_float
dtypes: {T: [floats]}
axis: axis
body: |
  shifted = x - reduce_max(x)
  y = shifted - cast_like(log(wide_sum(exp(shifted))), x)
test:
  reference: |
    below = np.max(x, axis, keepdims=True) - x.astype(np.longdouble)
    y = 0 - (below + np.logaddexp.reduce(-below, axis, keepdims=True))
    # The sum's relative error, the rounding of each distance included, is absolute in its logarithm.
    terms = 1 + np.nan_to_num(below * np.exp(y)).sum(axis, keepdims=True) / 2
  tolerance:
    - {when: T == float64, ulp: 2, plus: terms * 2.0**-52}
    - {when: T == float32, ulp: 1.5, plus: terms * 2.0**-23}
    - {ulp: 0.51, plus: terms * 2.0**-23}
  peers:
    numpy: |
      x = np.asarray(x, T)
      y = np.asarray(np.subtract(x, x.max(axis, keepdims=True, initial=-np.inf), out=out))
      y -= np.log(np.exp(y).sum(axis, keepdims=True))
    torch: torch.log_softmax(x, axis, dtype=T, out=out)
    jax: jax.nn.log_softmax(x, axis)
  examples:
    - log_softmax(float32([1e30, 1e30])) == float32([-0.6931472, -0.6931472])
    - log_softmax(float32([[7, 0], [-inf, -200]]), axis=0) == float32([[0, 0], [-inf, -200]])
    - log_softmax(float32([[-inf, -inf], [inf, 0]])) == float32([[nan, nan], [nan, nan]])
