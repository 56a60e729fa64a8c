doc: A generator. Its checks use each function of a signature, and its examples each helper.
attrs:
  shape: shape
  step: number = 1
  dtype: D = int16
outputs:
  y: D[*shape, 1 + len(shape) // 2]
dtypes: {D: [int16]}
out: size
require:
  - check: is_integer(step) or (is_float(step) and is_whole(step))
    error: step must be whole
  - check: fits(step, D) and D in accepted(D) and is_signed(D) and D in ints
    error: "{step} does not fit"
  - check: (bits(D), largest(D), lowest(D)) == (16, 32767, -32768)
    error: limits
  - check: isnan(nan) and isinf(-inf) and isfinite(pi) and signbit(-0.0) and not signbit(0)
    error: classes
  - check: (floor(-1.5), ceil(-1.5), trunc(-1.5), abs(-2), log2(8)) == (-2, -1, -1, 2, 3)
    error: rounding
  - check: float32(0.1) != float64(0.1) and 2 ** 64 + 1 - 2 ** 64 == 1 and -7 % 3 * 3 / 4 == 1.5
    error: arithmetic
  - check: min(shape[0], 9) == max(shape[:1]) and (out is None or out.ndim < 3)
    error: too large
body: y = index() * step
test:
  reference: y = np.arange(math.prod(shape) * 2).reshape(*shape, 2) * step
  cases: ["ramp((2, 3), -2)"]
  examples:
    - ramp(3, 2) == int16([[0], [2], [4]])
    - ramp((1, 2), 3.0) == int16([[[0, 3], [6, 9]]])
    - ramp(2, out=np.zeros(2, int16)) == int16([0, 1])
    - raises(ValueError, ramp(2, 0.5))
    - raises(OpError, ramp(2, 40000))
    - raises(ValueError, ramp(10))
    - round_to(np.array([19.9, 1000]), float8_e4m3fn, "floor", True) == float8_e4m3fn([18, 448])
    - decode(hifloat8([20]), hifloat8).item() == 20 and rounded(2049, float16).item() == 2048
    - (float(smallest_normal(float16)), float(ulp(1, float16))) == (2 ** -14, 2 ** -10)
    - list(map(float, [exact_fma(2, 3, 1), exact_divide(1, 4), exact_sqrt(9)])) == [7, 0.25, 3]
    - exact(float64([0.5]))[0] == Fraction(1, 2) and builtins.float(long_pi) == pi
    - erf(float64([0, inf])).tolist() == [0, 1] and erfc(float64([0])).item() == 1
    - float(apply(mp.gamma, float64([5]))[0]) == 24
    - is_float(bfloat16) and is_integer(int4) and is_signed(int8) and fits(7, int4)
    - (bits(int4), largest(float4_e2m1fn), lowest(float8_e5m2)) == (4, 6, -57344)
