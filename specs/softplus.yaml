doc: |
  `log(1 + exp(beta * x)) / beta` for each element, with no overflow on the way.

  It is within 4 ULP at `beta` 1; otherwise the rounding of `beta * x` adds to that in the small
  tail. NaN stays NaN, inf gives inf, -inf gives +0, and both zeros give `log(2) / beta`; a negative
  `beta` mirrors this. Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
attrs: {beta: float = 1}
outputs: {y: T}
promote: to_float
dtypes: {T: [floats]}
require:
  - check: isfinite(beta) and beta != 0
    error: beta must be finite and not zero, got {beta}
define:
  excess(z): log1p(exp(-abs(z)))
  ramp(v, z): v if z > 0 else -0.0
body: y = fma(excess(beta * x), 1 / beta, ramp(x, beta * x))
special:
  - when: beta == 1
    body: y = log1p_exp(x)
  # float32 may not hold this beta or its reciprocal, and dividing by it would magnify underflow.
  - when: not 1e-3 <= abs(beta) <= 1e30
    body: y = excess(beta * float64(x)) / beta + ramp(x, beta * float64(x))
test:
  reference: |
    z = np.longdouble(beta) * x
    y = np.logaddexp(np.longdouble(0), z) / beta
    C = float64 if T == float64 else float32
    # What the roundings of beta and of the product, and an underflow in exp, can come to.
    slack = np.abs(y) * np.clip(-z, 0, 800) * ulp(1.0, C) + ulp(0.0, C) / np.longdouble(abs(beta))
    slack = np.where(np.isfinite(slack), slack, 0)
  domain: {beta: [-100, 100]}
  tolerance:
    - {when: beta == 1 and bits(T) == 16, ulp: 0.501}
    - {when: beta == 1, ulp: 2.5}
    - {when: bits(T) == 16, ulp: 0.52}
    - {ulp: 5, plus: slack}
  cases:
    - softplus(float32([-3e38, -1, 0, 1, 3e38, inf, -inf]), 1e-38)
    - softplus(float32([-1, -1e-45, 0, 1e-45, 1, inf, -inf]), 1e300)
    - softplus(float64([-1e308, -1, 0, 1e308, inf, -inf]), 4e-309)
    - softplus(bfloat16([-1e7, -1e6, -1, 0, 1e6]), 1e-5)
  peers:
    numpy: |
      if beta == 1:
          y = np.logaddexp(x, 0, out=out, dtype=T)
      else:
          y = np.divide(np.logaddexp(beta * np.asarray(x, T), 0), beta, out=out, dtype=T)
    torch: F.softplus(x, beta)
    jax: |
      v = jnp.asarray(x, T)
      y = jax.nn.softplus(v) if beta == 1 else jax.nn.softplus(beta * v) / beta
  examples:
    - softplus(float32([0, 1000, -inf, inf, nan])) == float32([0.693147181, 1000, 0, inf, nan])
    - softplus(float32([-50])) == float32([1.92874985e-22])
    - softplus(float32([0, 3e38]), beta=2) == float32([0.34657359, 3e38])
    - softplus(float32([0, -inf, inf]), beta=-1) == float32([-0.693147181, -inf, -0.0])
    - raises(ValueError, softplus(float32([1]), beta=0))
