doc: |
  `x` to the power `other`, element by element.

  Floats are within 1 ULP, and follow C's `pow` for NaN, inf and signed zeros: anything to the power
  0 and 1 to any power are 1, even with NaN; a finite negative base to a fractional power is NaN;
  -0 to the power -1 is -inf. Integers are exact and wrap. A negative integer exponent gives 0,
  unless the base is 1 or -1. Squares, square roots and reciprocals of float32 and float64 are
  correctly rounded. Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: by_kind
dtypes:
  T:
    cpu: [ints, floats]
    ascend: [common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = pow(x, other)
test:
  reference: |
    def whole_power(a, n):
        return builtins.pow(a, abs(n), 2**64) if n >= 0 or abs(a) == 1 else 0
    if is_float(T):
        # NumPy takes a square root for a lone exponent of 0.5, which differs at -0 and -inf.
        y = np.where(other == 0.5, np.where(x == -inf, inf, np.sqrt(x + 0)), np.power(x, other))
        # glibc's powl gives inf for -inf to the power -2^63.
        y = np.where(np.isinf(x) & (other < 0), np.copysign(0, y), y)
    else:
        y = np.frompyfunc(whole_power, 2, 1)(exact(x), exact(other))
  tolerance:
    - {when: T == float16 or T == bfloat16, ulp: 0.501}
    - {when: is_float(T), ulp: 1}
  backward:
    formula: y = np.power(x, other)
  peers:
    numpy: np.power(x, other, out=out)
    torch: torch.pow(x, other, out=out)
    jax: jnp.power(x, other)
  examples:
    - pow(float32([2, 9, -2, -8]), float32([10, 0.5, 3, 0.5])) == float32([1024, 3, -8, nan])
    - pow(float32([nan, 1, -0.0]), float32([0, nan, -1])) == float32([1, 1, -inf])
    - pow(float32([-1]), 2**24 + 1) == float32([-1])
    - pow(int64([11]), 17) == int64([505447028499293771])
    - pow(int8([2, 2, -1, 0]), int8([7, -1, -3, 0])) == int8([-128, 0, -1, 1])
