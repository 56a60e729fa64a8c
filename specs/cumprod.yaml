doc: |
  The running product of `x` along `axis`.

  Integers and bools give int64, or uint64 if unsigned, and wrap. Floats are carried in float64, one
  element after another, so only a product that leaves float64's range spoils later ones. From a NaN
  on, or once inf has met a zero, the row is NaN. An empty `x` gives an empty result.
archs: [cpu]
inputs: {x: T}
attrs: {axis: int = -1}
outputs: {y: R}
grad: [x]
promote: by_kind
dtypes:
  T: [bool, ints, floats]
  R: T if is_float(T) else uint64 if is_integer(T) and not is_signed(T) else int64
axis: axis
define:
  times(a, b): a * b
body: |
  wide = float64(x) if is_float(T) else R(x)
  y = scan(times, wide, cast_like(1, wide))
test:
  reference: y = np.multiply.accumulate(x.astype(float64 if is_float(T) else R), axis)
  conform_tolerance:
    when: is_float(T)
    ulp: 1
    scale: np.abs(y) * np.ones(x.shape).cumsum(axis)
  cases: ["cumprod(float32(1 + np.cos(np.arange(140003)) / 100))"]
  peers:
    numpy: np.cumprod(x, axis, out=out)
    torch: torch.cumprod(x, axis, out=out)
    jax: jnp.cumprod(x, axis, dtype=R)
  examples:
    - cumprod(int8([[100, 2], [100, -3]]), axis=0) == int64([[100, 2], [10000, -6]])
    - cumprod(float16([1024, 1024, 2**-10])) == float16([1024, inf, 1024])
    - cumprod(float32([-2, 0, inf, 1])) == float32([-2, -0.0, nan, nan])
