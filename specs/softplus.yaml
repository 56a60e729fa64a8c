doc: |
  `log(1 + exp(beta * x)) / beta` for each element, with no overflow on the way.

  It is within 4 ULP at `beta` 1 and 6 at any other, the small tail included. NaN stays NaN, inf
  gives inf, -inf gives +0, and both zeros give `log(2) / beta`; a negative `beta` mirrors this.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
attrs: {beta: float = 1}
outputs: {y: T}
grad: [x]
promote: {cpu: to_float, ascend: by_kind}
integers: float64
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32]
max_rank: {ascend: 8}
require:
  - check: isfinite(beta) and beta != 0
    error: beta must be finite and not zero, got {beta}
define: |
  def ramp(v):
      return v if beta * v > 0 else -0.0

  # What rounding takes from beta * v, which is the relative error of the small tail.
  def lost(v):
      low = fma(beta, v, -(beta * v))
      both = low if dtype_of(v) == float64 else fma(float32(beta - float64(float32(beta))), v, low)
      return both if abs(beta * v) < 2000 else 0

  # Far out, exp is applied as two square roots: it may underflow where the result does not.
  def without_underflow(v, is_moderate):
      is_far = abs(beta * v) > 80
      small = exp(abs(beta * v) * (-0.5 if is_far else -1))
      excess = fma(log1p(small), lost(v), log1p(small))
      share = excess * (1 / beta) if is_moderate else excess / beta
      return fma(share, small if is_far else 1, ramp(v))
body: y = fma(log1p(exp(-abs(beta * x))), fma(lost(x), 1 / beta, 1 / beta), ramp(x))
special:
  - when: beta == 1
    body: y = log1p_exp(x)
  # float32 may not hold this beta or its reciprocal.
  - when: not 1e-3 <= abs(beta) <= 1e30
    body: y = without_underflow(float64(x), is_moderate=False)
  - when: abs(beta) < 0.25
    body: y = without_underflow(x, is_moderate=True)
backward: grad_x = grad_y * logistic(cast_like(beta * float64(x), x))
test:
  reference: |
    z = np.longdouble(beta) * x
    y = np.logaddexp(np.longdouble(0), z) / beta
  domain: {beta: [-100, 100]}
  tolerance:
    - {when: beta == 1 and bits(T) == 16, ulp: 0.501}
    - {when: beta == 1, ulp: 2.5}
    - {when: bits(T) == 16, ulp: 0.52}
    - {ulp: 6}
  cases:
    - softplus(float32([-3e38, -1, 0, 1, 3e38, inf, -inf]), 1e-38)
    - softplus(float32([-1, -1e-45, 0, 1e-45, 1, inf, -inf]), 1e300)
    - softplus(float64([-1e308, -1, 0, 1e308, inf, -inf]), 4e-309)
    - softplus(bfloat16([-1e7, -1e6, -1, 0, 1e6]), 1e-5)
    - softplus(float32(np.linspace(-350, 9, 300)), 0.3)
    - softplus(float32(np.linspace(-9, 55000, 300)), -0.002)
    - softplus(float64(np.linspace(-2500, 9, 300)), 0.3)
    - softplus(float64(np.linspace(-1.4e303, 0, 300)), 1e-300)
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
