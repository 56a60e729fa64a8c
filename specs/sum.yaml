doc: |
  The sum of `x` over `axis`, or over all of it.

  Integers and bools give int64, or uint64 if unsigned, and wrap. Floats are added in float64 and
  rounded once, and nothing overflows on the way. NaN, or inf with -inf, gives NaN. Zeros of either
  sign, and an empty row, give +0.
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: R}
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
  R: T if is_float(T) else uint64 if is_integer(T) and not is_signed(T) else int64
max_rank: {ascend: 8}
axis: axis
define: |
  # No row is long enough to overflow once it is scaled. `dropped` is what that takes from tiny terms.
  def without_overflow(v):
      scaled = v * 2.0**-64
      main = reduce_sum(scaled)
      dropped = reduce_sum(v - scaled * 2.0**64, compensate=False)
      careful = fma(main, 2.0**64, dropped) if isfinite(main) else main
      return with_gradient_of(wide_sum(v) if usually(isfinite(wide_sum(v))) else careful, wide_sum(v))
body: y = without_overflow(x) if T == float64 else wide_sum(x) if is_float(T) else reduce_sum(x)
test:
  reference: |
    if is_float(T):
        y = accurate_sum(x, axis, keepdims) + 0
    else:
        y = np.add.reduce(x.astype(R), axis, keepdims=keepdims)
  tolerance:
    when: is_float(T)
    ulp: 1
    scale: np.abs(x).sum(axis, keepdims=keepdims)
  peers:
    numpy: np.sum(x, axis, out=out, keepdims=keepdims)
    torch: torch.sum(x, axis, keepdims, out=out)
    jax: jnp.sum(x, axis, keepdims=keepdims)
  examples:
    - sum(float32([[1, 2], [3, 4]]), axis=0) == float32([4, 6])
    - sum(uint8([[200, 100]]), axis=1, keepdims=True) == uint64([[300]])
    - sum(float32([3e38, 3e38, -3e38])) == float32(3e38)
    - sum(float64([1e308, 1e308, -1e308])) == float64(1e308)
    - sum(float64([1e308, 1e308, -inf])) == float64(-inf)
    - sum(float32([inf, -inf])) == float32(nan)
    - sum(float32([-0.0])) == float32(0)
    - sum(int8([])) == int64(0)
