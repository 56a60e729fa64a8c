doc: Each operator and function of one element, chosen at run time.
archs: [cpu]
inputs: {a: float64, b: float64}
attrs:
  f: >-
    enum(arithmetic, quotients, bitwise, logic, extremes, whole, roots, signs, tests, powers,
    exponentials, logarithms, tails, casts, types, clamps, gates, others)
outputs: {p: float64, q: float64, r: float64}
dynamic: [f]
define: |
  def chosen(wanted, p, q, r, u, v, w=0):
      """The last three if `f` is `wanted`, or else the three before."""
      is_wanted = f == wanted
      return u if is_wanted else p, v if is_wanted else q, w if is_wanted else r
cython: |
  cdef int64 gcd(int64 a, int64 b) noexcept nogil:
      while b:
          a, b = b, a % b
      return a
body: |
  m, n = int32(a), int32(b)
  p, q, r = a + b - -a * +b, a / b, a ** b
  p += 1
  p, q, r = chosen(quotients, p, q, r, a // b + 100 * (a % b), trunc_divide(m, n), fmod(a, b))
  p, q, r = chosen(bitwise, p, q, r, m & n | 64, m ^ ~n, m << n >> 1)
  p, q, r = chosen(logic, p, q, r, 0 < a <= b or a != a, not a >= b and b > 1, a in (1, 2))
  p, q, r = chosen(extremes, p, q, r, abs(a), min(a, b), max(a, b))
  p, q, r = chosen(whole, p, q, r, 10 * floor(a) + ceil(b), trunc(a), rint(b))
  p, q, r = chosen(roots, p, q, r, sqrt(a), rsqrt(a), square(b))
  p, q, r = chosen(signs, p, q, r, copysign(a, b), signbit(b), sign(b))
  p, q, r = chosen(tests, p, q, r, isnan(a), isinf(b), isfinite(b))
  p, q, r = chosen(powers, p, q, r, pow(a, b), pow_sum(a, b + 1, 1e-20), fma(a, b, 1))
  p, q, r = chosen(exponentials, p, q, r, exp(a), exp2(b), expm1(a))
  p, q, r = chosen(logarithms, p, q, r, log(a), log2(b), log1p(a))
  p, q, r = chosen(tails, p, q, r, tanh(a), erf(a), erfc(a))
  narrow = cast(b, float8_e4m3fn, round=floor, saturate=True)
  p, q, r = chosen(casts, p, q, r, narrow, bitcast(float16(a), uint16), cast_like(a, m))
  kinds = 4 * is_float(a) + 2 * is_integer(m) + is_signed(uint8)
  p, q, r = chosen(types, p, q, r, bits(dtype_of(m)), largest(int8) - lowest(int4), kinds)
  p, q, r = chosen(clamps, p, q, r, relu(a), clamp(b, 0, pi))
  p, q, r = chosen(gates, p, q, r, logistic(a), silu(a), log1p_exp(a))
  p, q, r = chosen(others, p, q, r, gcd(m, n), minimum(a, other=b), blend(a, b, weight=0.25))
test:
  reference: p, q, r = np.sqrt(a), 1 / np.sqrt(a), b * b
  cases: ["elementwise(float64([2, 3]), float64([5, 7]), 'roots')"]
  tolerance: {ulp: 4}
  examples:
    - elementwise(2.0, 4.0, "arithmetic") == (15, 0.5, 16)
    - elementwise(-7.0, 2.0, "quotients") == (96, -3, -1)
    - elementwise(6.0, 3.0, "bitwise") == (66, -6, 24)
    - elementwise(3.0, 4.0, "logic") == (1, 1, 0)
    - elementwise(-3.0, 2.0, "extremes") == (3, -3, 2)
    - elementwise(-1.5, 2.5, "whole") == (-17, -1, 2)
    - elementwise(4.0, 3.0, "roots") == (2, 0.5, 9)
    - elementwise(2.0, -5.0, "signs") == (-2, 1, -1)
    - elementwise(nan, inf, "tests") == (1, 1, 0)
    - elementwise(2.0, 3.0, "powers") == (8, 16, 7)
    - elementwise(1.0, 3.0, "exponentials") == (2.718281828459045, 8, 1.7182818284590453)
    - elementwise(2.0, 8.0, "logarithms") == (0.6931471805599453, 3, 1.0986122886681098)
    - elementwise(1.0, 0.0, "tails") == (0.7615941559557649, 0.8427007929497149, 0.15729920705028513)
    - elementwise(1.5, 19.9, "casts") == (18, 0x3E00, 1)
    - elementwise(1.0, 1000.0, "casts").p == 448
    - elementwise(0.0, 0.0, "types") == (32, 135, 6)
    - elementwise(-1.0, 4.0, "clamps") == (0, 3.141592653589793, 0)
    - elementwise(2.0, 0.0, "gates") == (0.8807970779778824, 1.7615941559557649, 2.1269280110429727)
    - elementwise(12.0, 18.0, "others") == (6, 12, 13.5)
