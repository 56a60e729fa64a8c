doc: |
  `x` times the standard normal distribution function of `x`.

  `"tanh"` gives `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3)))` instead. The error is
  within 2 ULP at the magnitude of `x`, and under 2^-17 of any normal result (2^-42 in float64).
  NaN stays NaN, inf gives inf, -inf gives -0, and a zero keeps its sign.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
attrs:
  approximate: enum(none, tanh) = none
outputs: {y: T}
grad: [x]
promote: {cpu: to_float, ascend: by_kind}
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32]
max_rank: {ascend: 8}
body: |
  # The tail is 0 long before this bound, which keeps inf from meeting a zero.
  size = 40 if abs(x) > 40 else abs(x)
  y = fma(-size, normal_tail(x), -0.0 if x < 0 else x)
special:
  - when: approximate == "tanh"
    body: |
      # (1 + tanh(u)) / 2 is 1 / (1 + 2^(x * slope)), where 2.3022... is 2 sqrt(2 / pi) / log(2).
      slope = fma(x * x, -0.1029432395800235, -2.3022081981443248)
      # Far out, both sides of the quotient shrink, so that the power cannot overflow and its
      # exponent is rounded finely. The 2^-20 offsets float32's rounding of the slope's constants.
      shrunk = 2.0**-100 * (1 if T == float64 else 1 + 2.0**-20)
      unit = cast_like(shrunk, x) if x < -7 else 1
      power = exp2(fma(x, slope, cast_like(-100, x) if x < -7 else 0))
      y = (-40 if x < -40 else x) * unit / (unit + power)
backward: |
  bounded = copysign(40, x) if abs(x) > 40 else x
  if_exact = erfc(bounded * -0.7071067811865476) / 2 + bounded * 0.3989422804014327 * exp(square(bounded) / -2)
  # The other form is x * logistic(inner), and `steepness` is x times the slope of that.
  inner = bounded * fma(square(bounded), 0.07135481627260025, 1.5957691216057308)
  steepness = bounded * fma(square(bounded), 0.21406444881780073, 1.5957691216057308)
  if_tanh = logistic(inner) * fma(steepness, logistic(-inner), 1)
  grad_x = grad_y * (if_tanh if approximate == "tanh" else if_exact)
test:
  reference: |
    if approximate == "tanh":
        cubic = x + x * x * x * 44715 / 1000000
        share = np.exp(-np.logaddexp(0, -2 * np.sqrt(2 / long_pi) * cubic))
    else:
        share = erfc(-x / np.sqrt(x.dtype.type(2))) / 2
    y = np.where(x == -inf, -0.0, x * share)
    relative = np.fmax(np.abs(y), smallest_normal(T)) * 2.0 ** (-42 if T == float64 else -17)
    allowed = np.where(np.isinf(x), 0, np.fmin(2 * ulp(x, T), relative))
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {plus: allowed}
  cases:
    - gelu(float32(np.linspace(-15, 0, 601)))
    - gelu(float32(np.linspace(-11, 0, 601)), "tanh")
    - gelu(float64(np.linspace(-39, 0, 601)))
    - gelu(float64(np.linspace(-22, 0, 601)), "tanh")
  peers:
    numpy: |
      x = np.asarray(x, T)
      if approximate == "tanh":
          share = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
      else:
          try:
              from scipy.special import erf
          except ImportError:
              raise NotImplementedError("NumPy needs SciPy for erf") from None
          share = erf(x * math.sqrt(0.5), dtype=np.promote_types(T, np.float32))
      y = np.multiply(0.5 * x, 1 + share, out=out, dtype=T)
    torch: F.gelu(x, approximate=approximate)
    jax: jax.nn.gelu(jnp.asarray(x, T), approximate=approximate == "tanh")
  textbook: |
    if approximate == "tanh":
        y = 0.5 * x * (1 + np.tanh(math.sqrt(2 / pi) * (x + 0.044715 * x**3)))
    else:
        y = 0.5 * x * (1 + erf(x / math.sqrt(2)))
  examples:
    - gelu(float32([1, -1])) == float32([0.841344746, -0.158655254])
    - gelu(float32([1, -1]), "tanh") == float32([0.841191991, -0.158808009])
    - gelu(float32([-5.25, -7])) == float32([-3.99260427e-7, -8.95868781e-12])
    - gelu(float32([-inf, -3e38, -0.0, 0, inf, nan])) == float32([-0.0, -0.0, -0.0, 0, inf, nan])
    - gelu(float64([-inf, -1e308, 1e308, inf]), "tanh") == float64([-0.0, -0.0, 1e308, inf])
