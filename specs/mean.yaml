doc: |
  The arithmetic mean of `x` over `axis`, or over all of it.

  Nothing overflows on the way. Integers and bools become float32. NaN, inf with -inf, and an empty
  row give NaN. Zeros of either sign give +0.
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: T}
grad: [x]
promote: to_float
dtypes:
  T:
    cpu: [floats]
    ascend: [common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
axis: axis
body: y = safe_mean(x)
test:
  reference: |
    length = accurate_sum(np.ones_like(x), axis, keepdims)
    y = (accurate_sum(x, axis, keepdims) + 0) / length
    # Integers are added exactly. What is left is the error of this longdouble sum.
    size = np.abs(x).sum(axis, keepdims=keepdims) / length * (2.0**-36 if is_exact else 1)
  tolerance:
    - {when: T == float64, ulp: 2, scale: size}
    - {ulp: 1, scale: size}
  peers:
    numpy: np.mean(x, axis, out=out, keepdims=keepdims)
    torch: torch.mean(x, axis, keepdims, dtype=T, out=out)
    jax: jnp.mean(x, axis, keepdims=keepdims)
  textbook: y = x.mean(axis, keepdims=keepdims)
  examples:
    - mean(int32([[1, 2], [3, 6]]), axis=1) == float32([1.5, 4.5])
    - mean(float64([1.5e308, 1.5e308, 1.5e308])) == float64(1.5e308)
    - mean(float64([1e-320, 3e-320])) == float64(2e-320)
    - mean(float16([60000, 60000])) == float16(60000)
    - mean(float32([])) == float32(nan)
