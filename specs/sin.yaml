doc: |
  The sine of each element, in radians, within 2 ULP.

  That holds for an angle of any size. NaN and inf give NaN, and a zero keeps its sign. Integers and
  bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
define: |
  # An integer is the nearest float64 and a small rest, and both count in an angle.
  def parts(v):
      high = cast(v, float64, round="rint")
      return high, cast(v - high, float64, round="rint")

  def exact_sine(v):
      high, low = parts(v)
      return fma(sin(high), cos(low), cos(high) * sin(low))

  def exact_cosine(v):
      high, low = parts(v)
      return fma(cos(high), cos(low), -sin(high) * sin(low))
body: y = exact_sine(x) if is_exact(x) else sin(x)
test:
  reference: y = np.sin(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 2}
  peers:
    numpy: np.sin(x, out=out, dtype=T)
    torch: torch.sin(x, out=out)
    jax: jnp.sin(jnp.asarray(x, T))
  examples:
    - sin(float32([-0.0, 1, inf, nan])) == float32([-0.0, 0.841470985, nan, nan])
    - sin(float32([2**40])) == float32([-0.40570501])
    - sin(float64([1e22])) == float64([-0.8522008497671888])
    - sin(int64([2**53 + 1])) == float32([-0.903403988])
