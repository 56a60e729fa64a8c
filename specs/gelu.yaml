doc: |
  `x` times the standard normal distribution function of `x`.

  `"tanh"` gives `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3)))` instead. The error is
  within 2 ULP at the magnitude of `x`, so the far negative tail is -0. NaN stays NaN, inf gives
  inf, -inf gives -0, and a zero keeps its sign.
  Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
attrs:
  approximate: enum(none, tanh) = none
outputs: {y: T}
promote: to_float
dtypes: {T: [floats]}
define:
  # The result is -0 long before this bound, which keeps -inf from meeting a zero.
  bounded(v): -40 if v < -40 else v
body: y = bounded(x) * fma(erf(x * 0.7071067811865476), 0.5, 0.5)
special:
  # (1 + tanh(u)) / 2 is the logistic function of 2u, and 1.5957... is 2 sqrt(2 / pi).
  - when: approximate == "tanh"
    body: y = bounded(x) / (1 + exp(x * fma(x * x, -0.07135481627260025, -1.5957691216057308)))
test:
  reference: |
    if approximate == "tanh":
        cubic = x + x * x * x * 44715 / 1000000
        share = (1 + np.tanh(np.sqrt(2 / long_pi) * cubic)) / 2
    else:
        share = erfc(-x / np.sqrt(x.dtype.type(2))) / 2
    size = np.where(np.isinf(x), 0, np.abs(x))
    y = np.where(x == -inf, -0.0, x * share)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501, plus: size * 2.0**-23}
    - {ulp: 2, scale: size}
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
  examples:
    - gelu(float32([1, -1])) == float32([0.841344746, -0.158655254])
    - gelu(float32([1, -1]), "tanh") == float32([0.841191991, -0.158808009])
    - gelu(float32([-inf, -3e38, -0.0, 0, inf, nan])) == float32([-0.0, -0.0, -0.0, 0, inf, nan])
    - gelu(float64([-inf, -1e308, 1e308, inf]), "tanh") == float64([-0.0, -0.0, 1e308, inf])
