doc: |
  `steps` evenly spaced values from `start` to `end`, both included.

  `dtype` defaults to `out`'s, else to float32. `out` may have any shape with `steps` elements.
  Float results have exact ends, and are within 1 ULP plus 2^-51 of the larger end. Between ends
  that are not both finite, each inner value is `start + end`. Integer results are truncated towards
  zero: from the exact value if both ends are whole, or are multiples of 1/1024 below
  2^40 / `steps`; else the inner ones are from the float64 value. Ascend archs convert the ends to
  `dtype` first, and work in float32 for every dtype but float64. On `cpu`, an integer dtype
  refuses an end that is NaN or inf. No steps give an empty result.
attrs:
  start: number
  end: number
  steps: int = 50
  dtype: T = None
defaults:
  dtype: float32 if out is None else out.dtype
outputs:
  y: T[steps]
body: |
  plain = start + (end - start) * index() / (steps - 1)
  y = computed_as(plain, ramp(float64(start), float64(end), steps))
out: size
dtypes:
  T:
    cpu: [ints, floats]
    ascend910, ascend310p: [int8, uint8, int32, float16, float32, float64]
    ascend910b, ascend950: [int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64]
require:
  - check: arch not in ascend or (start is not None and end is not None)
    error: start and end are required, got {start} and {end}
    status: 561103
  - check: out is None or out.dtype == T
    error: dtype is {T}, but out has dtype {out.dtype}; they must agree
  - check: steps >= 0
    error: steps must not be negative, got {steps}
  - check: arch in ascend or is_float(T) or (fits(start, T) and fits(end, T))
    error: start is {start} and end is {end}; {T} must hold both

# The rest gives the same values with exact ends and exact integers, and what Ascend chips give.
define: |
  def converted(v, dtype):
      return cast(v, dtype, saturate=is_integer(dtype))

  # Each half counts from its own end, which makes both ends exact.
  def ramp(first, last, steps):
      i, n = float64(index()), float64(steps - 1)
      offset, origin = (i, first) if i < n / 2 else (i - n, last)
      return (first + last) / 2 if i == n / 2 else fma(offset, (last - first) / n, origin)

  # For a whole float64 below 2^51. Adding 1.5 * 2^52 leaves it in the low bits, which is much
  # cheaper than a conversion.
  def small_int64(v):
      return bitcast(v + 1.5 * 2**52, int64) - 0x4338000000000000
special:
  # With fewer than two steps there is no spacing.
  - when: steps == 0
    body: y = converted(start, T)
  - when: steps == 1
    body: y = converted(start, T)

  # Ascend: the ends are converted first, and each half counts from its own in float32.
  - when: arch in ascend and T != float64
    body: |
      first = float32(start if T == int64 else converted(start, T))
      last = float32(end if T == int64 else converted(end, T))
      i = float64(index())
      offset, origin = (i, first) if i < steps // 2 else (i - (steps - 1), last)
      y = fma(float32(offset), (last - first) / float32(steps - 1), origin)

  # Careful: equal ends give that value throughout, however large.
  - when: start == end and signbit(start) == signbit(end)
    body: y = converted(start, T)

  # Fast, for integers. The numerator is exact in float64. The reciprocal errs upwards, so that a
  # whole quotient is reached, and by too little to lift any other to the next integer.
  - when: >
      is_integer(T) and is_whole(start) and is_whole(end)
      and max(abs(start), abs(end)) * steps < 2**50
    body: |
      first, last, n = float64(start), float64(end), float64(steps - 1)
      value = fma(float64(index()), last - first, first * n) * ((1 + 2.0**-51) / n)
      y = small_int64(trunc(value))

  # Careful, for large integers. With end - start = stride * n + rest, element i is
  # start + stride * i + rest * i / n. The last term is rounded to a whole `carry`, and the exact
  # sign of what that leaves settles truncation.
  - when: is_integer(T) and is_whole(start) and is_whole(end)
    body: |
      first, last = T(start), T(end)
      direction = 1 if first < last else -1
      span = uint64(max(first, last)) - uint64(min(first, last))
      stride = int64(span // uint64(steps - 1)) * direction
      rest = float64(span % uint64(steps - 1)) * direction
      i, n = float64(index()), float64(steps - 1)
      carry = rint(i * (rest / n))
      left = fma(i, rest, -(carry * n)) - fma(carry, n, -(carry * n))
      near = T(int64(first) + stride * int64(index()) + small_int64(carry))
      y = near - T(near > 0 and left < 0) + T(near < 0 and left > 0)

  # Careful: with ends in 1024ths the numerator is exact, so a whole point does not come out short.
  - when: >
      is_integer(T) and is_whole(start * 1024) and is_whole(end * 1024)
      and max(abs(start), abs(end)) * steps < 2**40
    body: |
      first, last, n = float64(start), float64(end), float64(steps - 1)
      y = fma(float64(index()), last - first, first * n) / n

  # Careful: an end that is an integer keeps all its bits.
  - when: is_integer(T) and max(abs(start), abs(end)) > 2**53
    body: |
      i, inner = float64(index()), ramp(float64(start), float64(end), steps)
      y = T(start) if i == 0 else T(end) if i == steps - 1 else T(inner)

  # Careful: the span could overflow, the step could be subnormal, an integer end could be rounded
  # twice, or an end is inf, NaN or -0.
  - when: >
      is_float(T) and (
        not 1e-250 < abs(float64(start)) + abs(float64(end)) < 2**53
        or (start == 0 and signbit(start)) or (end == 0 and signbit(end)))
    body: |
      first, last = float64(start), float64(end)
      scale = 0.25 if max(abs(first), abs(last)) > 1 else 2.0**200
      scaled = ramp(first * scale, last * scale, steps) * (1 / scale)
      inner = scaled if isfinite(first) and isfinite(last) else first + last
      i = float64(index())
      y = T(start) if i == 0 else T(end) if i == steps - 1 else inner
test:
  reference: |
    i, n = np.arange(steps), max(steps - 1, 1)
    ends = np.array([start, end], object)
    slack = drift = 0
    if steps == 1:
        y = round_to(ends[:1], T, saturate=is_integer(T))
    elif arch != "cpu" and T != float64:
        held = ends if T == int64 else rounded(ends, T, saturate=is_integer(T))
        a, b = round_to(held, float32)
        d = np.float64((b - a) / np.float32(n))
        rising = exact_fma(rounded(i, float32), d, a)
        falling = exact_fma(rounded(i - n, float32), d, b)
        y = rounded(np.where(i < steps // 2, rising, falling), float32)

        # Before ascend950 each core multiplies and adds for 256 elements, doubles that run by
        # adding to it, and repeats it by adding again. Where a core starts depends on the chip,
        # so the error is bounded. Up to 32 bytes are worked out in float32, and rounded after.
        W = float16 if T in (float16, int8, uint8, int16) else float32
        run = min(n, steps // 2 + 32)
        roundings = 4 + math.log2(max(run / 256, 1)) + run // 4096
        if steps * bits(T) <= 256:
            drift = 4 * ulp(max(abs(a), abs(b)), float32) + ulp(y, W) / 2
        else:
            drift = roundings * ulp(max(abs(a), abs(b)), W) + min(run, 256) * ulp(d, W) / 2
            drift += 4.0 * largest(W) if abs(d) * run > largest(W) else 0
        drift = drift + (ulp(y, T) / 2 if is_float(T) else np.zeros(steps))
        drift[[0, -1]] = abs(rounded(y[[0, -1]], W) - y[[0, -1]]) + 1e-320
        if is_integer(T):
            drift = np.maximum(np.trunc(y + drift) - np.trunc(y), np.trunc(y) - np.trunc(y - drift))
    elif is_integer(T) and start == int(start) and end == int(end):
        total = int(start) * exact(n - i) + int(end) * exact(i)
        y = np.where(total < 0, -(-total // n), total // n)
    else:
        a, b = np.longdouble(start), np.longdouble(end)
        y = (a * (n - i) + b * i) / n
        y[0], y[-1] = a, b
        is_inner = (0 < i) & (i < n) & np.isfinite(y)
        slack = np.where(is_inner, max(abs(a), abs(b)) * 2.0**-51, 0)
        if is_integer(T):
            error = np.where(is_inner, slack + ulp(y, float64), 0)
            slack = np.trunc(y + error) - np.trunc(y - error)
  domain:
    steps: [0, 200000]
  tolerance:
    - {when: is_float(T) and (arch == cpu or T == float64), ulp: 1, plus: slack}
    # Zero, unless an end is fractional and the float64 value may lie either side of an integer.
    - {when: is_integer(T) and arch == cpu, plus: slack}
  conform_tolerance:
    when: arch in (ascend910, ascend310p, ascend910b) and T != float64 and steps > 1
    plus: drift
  peers:
    numpy: |
      y = np.linspace(start, end, steps)
      y = y.astype(T, copy=False)
    torch: torch.linspace(start, end, steps, dtype=T, out=out)
    jax: |
      y = jnp.linspace(start, end, steps, dtype=T if jnp.issubdtype(T, jnp.floating) else None)
      y = y.astype(T)
  cases:
    - linspace(-2**63, 2**63 - 1, 1000, int64)
    - linspace(2**64 - 1, 3, 1000, uint64)
    - linspace(-2**31, 2**31 - 1, 600001, int32)
    - linspace(100, -0.5, 202, int8)
    - linspace(5e-324, 1e-320, 1000, float64)
    - linspace(-1.7e308, 1.6e308, 1000, float64)
  examples:
    - linspace(0, 1).shape == (50,)
    - linspace(0, 1, 5) == float32([0, 0.25, 0.5, 0.75, 1])
    - linspace(-5, 5, 4, int8) == int8([-5, -1, 1, 5])
    - linspace(2**53 + 1, 2**53 + 5, 3, int64) == int64([2**53 + 1, 2**53 + 3, 2**53 + 5])
    - linspace(0.5, 2**62 + 1, 2, int64) == int64([0, 2**62 + 1])
    - linspace(0.9, 4.9, 4, int32) == int32([0, 2, 3, 4])
    - linspace(0.9, 4.9, 4, int32, arch="ascend910") == int32([0, 1, 2, 4])
    - linspace(1, 4, 4, out=int16([[0, 0], [0, 0]])) == int16([[1, 2], [3, 4]])
    - raises(ValueError, linspace(0, 300, 3, uint8))
