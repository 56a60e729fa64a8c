doc: |
  The sum of `x` over `axis`, or over all of it.

  Integers and bools give int64, or uint64 if unsigned, and wrap. Floats are added in float64 and
  rounded once, so only float64 can overflow on the way. NaN, or inf with -inf, gives NaN. Zeros of
  either sign, and an empty row, give +0.
archs: [cpu]
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: R}
promote: by_kind
dtypes:
  T: [bool, ints, floats]
  R: T if is_float(T) else uint64 if is_integer(T) and not is_signed(T) else int64
axis: axis
body: y = wide_sum(x) if is_float(T) else reduce_sum(x)
test:
  reference: |
    if is_float(T):
        y = accurate_sum(x, axis, keepdims) + 0
    else:
        y = np.add.reduce(x.astype(R), axis, keepdims=keepdims)
  domain: {x: [-1e300, 1e300]}  # float64 partial sums must stay finite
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
    - sum(float32([inf, -inf])) == float32(nan)
    - sum(float32([-0.0])) == float32(0)
    - sum(int8([])) == int64(0)
