doc: |
  `log(exp(x) + exp(other))`, element by element, without overflow.

  It is the larger input plus a term from 0 to log(2), and is within 3 ULP, measured at the magnitude
  of the larger of those two. NaN on either side gives NaN; otherwise inf gives inf, and -inf gives
  the other side. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: to_float
integers: float64
dtypes: {T: [floats]}
body: |
  high, low = max(x, other), min(x, other)
  gap = 0 if x == other else low - high
  # The exponential would magnify what the subtraction rounded away.
  dropped = (low - gap) - high if gap > -1000 and gap < 0 else 0
  share = exp(gap)
  y = high + log1p(fma(share, dropped, share))
backward: |
  lead = 0 if x == other else x - other
  grad_x, grad_other = grad_y * logistic(lead), grad_y * logistic(-lead)
test:
  reference: |
    y = np.logaddexp(x.astype(np.longdouble), other) + 0
    terms = np.fmax(abs(np.maximum(x, other)), y - np.maximum(x, other))
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501, scale: terms}
    - {ulp: 3, scale: terms}
  cases: ["logaddexp(float32([4.7e-7, 1e-30]), float32([-10, -60]))"]
  textbook: y = np.maximum(x, other) + np.log1p(np.exp(-np.abs(x - other)))
  peers:
    numpy: np.logaddexp(x, other, out=out, dtype=T)
    torch: torch.logaddexp(x, other, out=out)
    jax: jnp.logaddexp(jnp.asarray(x, T), jnp.asarray(other, T))
  examples:
    - logaddexp(float32([0, 1000, -inf]), float32([0, 1000, 2])) == float32([0.693147181, 1000.69315, 2])
    - logaddexp(float32([inf, -inf, nan]), float32([inf, -inf, inf])) == float32([inf, -inf, nan])
