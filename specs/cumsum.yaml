doc: |
  The running sum of `x` along `axis`.

  Integers and bools give int64, or uint64 if unsigned, and wrap. Floats are carried in float64, so
  only float64 stays infinite after an overflow. From a NaN on, or once inf has met -inf, the row is
  NaN. Leading -0s stay -0. An empty `x` gives an empty result.
archs: [cpu]
inputs: {x: T}
attrs: {axis: int = -1}
outputs: {y: R}
promote: by_kind
dtypes:
  T: [bool, ints, floats]
  R: T if is_float(T) else uint64 if is_integer(T) and not is_signed(T) else int64
axis: axis
body: y = scan_sum(x)
test:
  reference: |
    # Doubling steps keep the reference's own error small in long rows.
    y = np.moveaxis(x, axis, 0).astype(np.longdouble if is_float(T) else R)
    for power in range(len(y).bit_length()):
        y[2**power :] = y[2**power :] + y[: -(2**power)]
    y = np.moveaxis(y, 0, axis)
  domain: {x: [-1e300, 1e300]}  # float64 partial sums must stay finite
  tolerance:
    when: is_float(T)
    ulp: 1
    scale: np.abs(x).cumsum(axis)
  peers:
    numpy: np.cumsum(x, axis, out=out)
    torch: torch.cumsum(x, axis, out=out)
    jax: jnp.cumsum(x, axis, dtype=R)
  examples:
    - cumsum(int8([[100, 1], [100, 2]]), axis=0) == int64([[100, 1], [200, 3]])
    - cumsum(float16([60000, 60000, -60000])) == float16([60000, inf, 60000])
    - cumsum(float32([-0.0, 1, inf, -inf, 1])) == float32([-0.0, 1, inf, nan, nan])
