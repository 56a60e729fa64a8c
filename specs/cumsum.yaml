doc: |
  The running sum of `x` along `axis`.

  Integers and bools give int64, or uint64 if unsigned, and wrap. Floats are carried in float64, and
  a sum that overflows does not spoil later ones. From a NaN on, or once inf has met -inf, the row
  is NaN. Leading -0s stay -0. An empty `x` gives an empty result.
inputs: {x: T}
attrs: {axis: int = -1}
outputs: {y: R}
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, int8, int16, int32, int64, native_halves, float32, float64]
  R: T if is_float(T) else uint64 if is_integer(T) and not is_signed(T) else int64
max_rank: {ascend: 8}
axis: axis
define: |
  def less(a, b):
      return a - b

  # Whole multiples of 2^997 are counted apart, exactly, so that the rest cannot overflow.
  def without_overflow(v):
      rounder = 1.5 * 2.0**52
      units = fma(v, 2.0**-997, rounder) - rounder if isfinite(v) else 0
      rest = scan_sum(fma(units, -(2.0**997), v))
      return fma(scan(less, units, 0.0), -(2.0**997), rest)
body: y = with_gradient_of(without_overflow(x), scan_sum(x)) if T == float64 else scan_sum(x)
test:
  reference: |
    # Doubling steps keep the reference's own error small in long rows.
    y = np.moveaxis(x, axis, 0).astype(np.longdouble if is_float(T) else R)
    for power in range(len(y).bit_length()):
        y[2**power :] = y[2**power :] + y[: -(2**power)]
    y = np.moveaxis(y, 0, axis)
  tolerance:
    when: is_float(T)
    ulp: 1
    scale: np.abs(x).cumsum(axis)
  peers:
    numpy: np.cumsum(x, axis, out=out)
    torch: torch.cumsum(x, axis, out=out)
    jax: jnp.cumsum(x, axis, dtype=R)
  textbook: y = x.cumsum(axis)
  examples:
    - cumsum(int8([[100, 1], [100, 2]]), axis=0) == int64([[100, 1], [200, 3]])
    - cumsum(float16([60000, 60000, -60000])) == float16([60000, inf, 60000])
    - cumsum(float64([-0.0, 1e308, 1e308, -1e308, -inf])) == float64([-0.0, 1e308, inf, 1e308, -inf])
    - cumsum(float32([-0.0, 1, inf, -inf, 1])) == float32([-0.0, 1, inf, nan, nan])
