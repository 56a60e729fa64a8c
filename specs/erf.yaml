doc: |
  The error function of each element, within 2 ULP.

  NaN stays NaN, inf and -inf give 1 and -1, and a zero keeps its sign.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, int64, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = erf(x)
test:
  reference: y = erf(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: |
      try:
          from scipy.special import erf
      except ImportError:
          raise NotImplementedError("NumPy needs SciPy for erf") from None
      y = erf(x, out=out, dtype=np.promote_types(T, np.float32))
      y = y.astype(T, copy=False) if out is None else y
    torch: torch.erf(x, out=out)
    jax: jax.lax.erf(jnp.asarray(x, T))
  examples:
    - erf(float32([1, -0.0, -inf, nan])) == float32([0.842700793, -0.0, -1, nan])
    - erf(float64([0.5])) == float64([0.5204998778130465])
