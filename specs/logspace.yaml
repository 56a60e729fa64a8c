doc: |
  `base` to the power of `steps` evenly spaced exponents from `start` to `end`, both included.

  `dtype` defaults to `out`'s, else to float32. Any base is taken, as by C's `pow`. Float results
  are within 1 ULP of the true value, and float64 ones within 4. Integer results are exact for an
  integer base to a whole exponent, and otherwise the float64 result, truncated; one that does not
  fit is refused. Ascend archs round `start`, `end` and `base` to float32 first, want a base above
  0, and saturate integers, except that int8 and uint8 wrap when there are two or more steps.
  If an end is NaN or inf, each inner exponent is `start + end`. No steps give an empty result.
attrs:
  start: number
  end: number
  steps: int = 50
  base: number = 10
  dtype: T = None
defaults:
  dtype: float32 if out is None else out.dtype
outputs:
  y: T[steps]
body: |
  plain = base ** (start + (end - start) * index() / (steps - 1))
  y = computed_as(plain, careful_power(base, start, end, steps))
dtypes:
  T:
    cpu: [ints, floats]
    ascend910b: [int8, uint8, int16, int32, float16, bfloat16, float32]
    ascend950: [float16, bfloat16, float32]
require:
  - check: out is None or out.dtype == T
    error: dtype is {T}, but out has dtype {out.dtype}; they must agree
  - check: steps >= 0
    error: steps must not be negative, got {steps}
  - check: arch not in ascend or steps < 2**32
    error: steps must be at most 4294967295, got {steps}
  - check: arch == cpu or float32(base) > 0
    error: base must be above 0 as a float32, got {base}
  - check: >
      not base < 0 or (is_float(start) or float64(start) == start)
      and (is_float(end) or float64(end) == end)
    error: a negative base needs exponents that float64 holds, got {start} and {end}
  # An int to the power of an int is exact here, so whole exponents are made ints.
  - check: >
      arch in ascend or is_float(T) or steps < 1
      or fits(base ** (trunc(start) if is_whole(start) else start), T)
    error: "{T} cannot hold base {base} to the power of start {start}"
  - check: >
      arch in ascend or is_float(T) or steps < 2
      or fits(base ** (trunc(end) if is_whole(end) else end), T)
    error: "{T} cannot hold base {base} to the power of end {end}"
  # Powers of a negative base may alternate in sign or be NaN; the ends' neighbours show both.
  - check: >
      is_float(T) or steps < 3 or not base < 0 or start == end or (
        fits(base ** (start + (end - start) / (steps - 1)), T)
        and fits(base ** (end - (end - start) / (steps - 1)), T))
    error: "{T} cannot hold every power of base {base} in {steps} steps from {start} to {end}"

# The rest gives the same values to the last bits, and what Ascend chips give.
define: |
  def careful_power(base, start, end, steps):
      high, low = exponent(taken(start, arch != cpu), taken(end, arch != cpu), steps)
      return power(base, high, low, T, arch != cpu)

  def taken(v, is_ascend):
      return float64(float32(v) if is_ascend else v)

  # These two give a rounded result and its exact error.
  def two_sum(a, b):
      total = a + b
      part = total - a
      return total, (a - (total - part)) + (b - part)

  def two_product(a, b):
      return a * b, fma(a, b, -(a * b))

  # (first * (n - i) + last * i) / n as a high and a low part, since a power multiplies its
  # exponent's relative error by up to 745. A whole exponent comes out exactly.
  def weighted_mean(first, last, i, n):
      left, left_error = two_product(first, n - i)
      right, right_error = two_product(last, i)
      total, error = two_sum(left, right)
      rough = total * (1 / n)
      return two_sum(rough, (fma(-rough, n, total) + (error + (left_error + right_error))) / n)

  def exponent(first, last, steps):
      i, n = float64(index()), float64(steps - 1)
      scale = 2.0**64 if max(abs(first), abs(last)) > 1e280 else 1.0
      high, low = weighted_mean(first / scale, last / scale, i, n)
      is_inner = 0 < i and i < n and isfinite(first) and isfinite(last)
      plain = first if i == 0 else last if i == n else first + last
      return (high * scale, low * scale) if is_inner else (plain, 0)

  # From 2^53 up float64 lacks some integers, so whole powers are multiplied out.
  def wide_power(base, high, low, dtype):
      value = pow_sum(float64(base), high, low)
      is_whole = trunc(float64(base)) == float64(base) and trunc(high) == high and low == 0
      is_exact = is_whole and abs(value) >= 2.0**53
      factor = int64(base) if float64(base) < 0 else int64(uint64(base))
      product = factor ** int64(int32(high if is_exact else 0))
      return cast(product, dtype) if is_exact else cast(value, dtype)

  def power(base, high, low, dtype, is_ascend):
      is_wide = is_integer(dtype) and bits(dtype) == 64
      value = pow_sum(taken(base, is_ascend), high, low)
      return wide_power(base, high, low, dtype) if is_wide else value
special:
  # With fewer than two steps there is no spacing.
  - when: steps == 0
    body: y = power(base, taken(start, arch != cpu), float64(0), T, arch != cpu)
  - when: steps == 1
    body: y = power(base, taken(start, arch != cpu), float64(0), T, arch != cpu)

  # Ascend: the chip keeps the low byte of a float32, which is 0 from 2^31 up.
  - when: arch in ascend and bits(T) == 8
    body: |
      high, low = exponent(taken(start, True), taken(end, True), steps)
      value = pow_sum(taken(base, True), high, low)
      y = T(int32(value if value < 2.0**31 else 0))

  # Fast: the binary exponent stays below 2^21, so plain float64 leaves 29 good bits in the result.
  - when: >
      is_float(T) and bits(T) <= 32 and 1e-38 < base < 1e38
      and abs(start) < 1e4 and abs(end) < 1e4
    body: |
      first, last = taken(start, arch != cpu), taken(end, arch != cpu)
      octaves = log2(taken(base, arch != cpu))
      y = exp2(fma(float64(index()), (last - first) * octaves / (steps - 1), first * octaves))
test:
  reference: |
    given = np.array([start, end, base], object)
    a, b, radix = rounded(given, float64 if arch == "cpu" else float32).astype(np.longdouble)
    i, n = np.arange(steps), max(steps - 1, 1)
    b = a if steps == 1 else b
    is_whole = np.zeros(steps, bool)
    if np.isfinite(a) and np.isfinite(b):
        # Each exponent is split exactly into its nearest integer and the rest.
        unit = max(exact(a).denominator, exact(b).denominator)
        total = int(exact(a) * unit) * exact(n - i) + int(exact(b) * unit) * exact(i)
        whole = (2 * total + unit * n) // (2 * unit * n)
        rest = total - whole * unit * n
        is_whole = (rest / (unit * n) == 0).astype(bool)
        fraction = (rest * 2**64 // (unit * n)).astype(np.int64) / np.longdouble(2**64)
        y = np.power(radix, whole.astype(np.float64))
        if 0 < radix < inf:
            y = y * np.power(radix, fraction)
        else:
            y = np.where(is_whole, y, np.power(radix, np.where(total < 0, -0.5, 0.5)))
    else:
        y = np.power(radix, np.where(i == 0, a, np.where(i == n, b, a + b)))
    if is_integer(T):
        error = 4 * ulp(y, float64)
        slack = np.where(np.isfinite(y), np.trunc(y + error) - np.trunc(y - error), 0)
        if arch != "cpu" and bits(T) == 8 and steps > 1:
            near = np.array([y - error, y, y + error])
            below, y, above = rounded(np.where(near < 2**31, near, 0).astype(np.int64), T)
            slack = abs(above - below)
        if np.isfinite(radix) and radix == np.trunc(radix) and is_whole.any():
            slack[is_whole] = 0
            if arch == "cpu":
                y = exact(np.trunc(y))
                y[is_whole & (whole >= 0)] = int(base) ** whole[is_whole & (whole >= 0)]
  domain:
    start: [-400, 400]
    end: [-400, 400]
    steps: [0, 200000]
    base: [-100, 100]
  tolerance:
    - {when: T == float64, ulp: 4}
    - {when: is_float(T), ulp: 1}
    # Zero, unless the float64 result may lie either side of an integer.
    - {when: is_integer(T), plus: slack}
  peers:
    numpy: |
      y = np.logspace(start, end, steps, base=base)
      y = y.astype(T, copy=False)
    torch: torch.logspace(start, end, steps, base, dtype=T, out=out)
    jax: jnp.logspace(start, end, steps, base=base, dtype=T)
  cases:
    - logspace(-300, 300, 1000, dtype=float64)
    - logspace(-45, 38, 1000)
    - logspace(0, 39, 118, 3, int64)
    - logspace(0, 40, 41, 3.0, uint64)
    - logspace(0, 63, 64, -2, int64)
    - logspace(-30000, 30000, 1000, 1.001)
    - logspace(0, 22, 89, 3, uint8, arch="ascend910b")
  examples:
    - logspace(0, 1).shape == (50,)
    - logspace(0, 3, 4) == float32([1, 10, 100, 1000])
    - logspace(0.5, 2.5, 3, dtype=int32) == int32([3, 31, 316])
    - logspace(0, 1, 4, 8, int8) == int8([1, 2, 4, 8])
    - logspace(17, 18, 2, 11, int64) == int64([505447028499293771, 5559917313492231481])
    - logspace(1, 3, 3, dtype=int8, arch="ascend910b") == int8([10, 100, -24])
    - logspace(3, 3, 1, dtype=int8, arch="ascend910b") == int8([127])
    - raises(ValueError, logspace(1, 3, 3, dtype=int8))
