doc: |
  Each element rounded to `decimals` places, with ties going to the even digit.

  A negative `decimals` rounds to tens, hundreds and so on. As in Python's `round`, the element's
  exact value decides, so 2.675 gives 2.67, and nothing overflows on the way. NaN and inf are
  unchanged, and a zero result has the sign of `x`. Integers are exact, and wrap if they are rounded
  out of their range. Empty input gives an empty result.
inputs: {x: T}
attrs: {decimals: int = 0}
outputs: {y: T}
promote: by_kind
integers: rounded  # `decimals` is no operand
dtypes:
  T:
    cpu: [ints, floats]
    ascend: [int32, int64, native_halves, float32, float64]
    ascend310p, ascend310b: [int32, int64, floats]
max_rank: {ascend: 8}
define: |
  # A pair is a float64 and what it leaves out. This one is squared, and times 5 if n is odd.
  def squared(high, low, n):
      factor, plain = 5 if n % 2 == 1 else 1, high * high
      rest = fma(high, high, -plain) + 2 * high * low
      small = fma(plain, factor, -plain * factor) + rest * factor
      total = plain * factor + small
      return total, small - (total - plain * factor)

  def times_five_to(n, v, inverse):
      high, low = squared(pow(float64(5), n // 16), 0.0, n // 8)
      high, low = squared(high, low, n // 4)
      high, low = squared(high, low, n // 2)
      high, low = squared(high, low, n)
      near = v / high if inverse else v * high
      rest = (fma(-near, high, v) - near * low) * (1 / high) if inverse else fma(v, high, -near) + v * low
      return near, rest

  # Past 340 places, every float64 is either unchanged or a zero.
  def float_to_places(v, places, leftward):
      n = min(places, 340)
      twos = exp2(float64(-n if leftward else n))
      scaled, rest = times_five_to(n, v * twos, leftward)
      gap = scaled - rint(scaled)
      whole = rint(scaled) + (1 if gap - 0.5 > -rest else -1 if gap + 0.5 < -rest else 0)
      back, rest_back = times_five_to(n, whole, not leftward)
      # A subnormal result is rounded as it is scaled, and the rest may yet move it by one.
      rough = back * (1 / twos)
      fine = fma((back - rough * twos) + rest_back, 1 / twos, rough)
      return copysign(rough if isinf(rough) else fine, v) if abs(scaled) < 2.0**53 else stop_gradient(v)

  def integer_to_tens(v, places):
      size, unit = -uint64(v) if v < 0 else uint64(v), pow(uint64(10), uint64(min(places, 19)))
      units = size // unit
      rest = size - units * unit
      goes_up = rest + (units & 1) > unit // 2
      whole = 0 if places > 19 else (units + goes_up) * unit
      return -whole if v < 0 else whole
body: y = rint(x)
special:
  # float64 holds this product exactly, and the result is never near a tie of T.
  - when: 0 < decimals <= 10 and is_float(T) and T != float64
    body: |
      unit = pow(float64(10), decimals)
      y = rint(x * unit) * (1 / unit)
  - when: decimals > 0 and is_float(T)
    body: y = float_to_places(float64(x), decimals, False)
  - when: decimals < 0
    body: |
      places = -max(decimals, -340)
      y = float_to_places(float64(x), places, True) if is_float(T) else integer_to_tens(x, places)
test:
  reference: |
    def to_places(v):
        return v if isinstance(v, float) else builtins.round(v, decimals)
    if decimals:
        y = np.frompyfunc(to_places, 1, 1)(exact(x))
        y = np.where(y == 0, np.copysign(0.0, x).astype(float), y) if is_float(T) else y
    elif is_float(T):
        part, whole = np.modf(np.abs(x))
        y = np.copysign(whole + ((part > 0.5) | ((part == 0.5) & (whole % 2 == 1))), x)
    else:
        y = x
  domain: {decimals: [-3, 6]}
  conform_tolerance: {when: decimals != 0 and is_float(T), ulp: 2}
  cases:
    - round(float64(np.cos(np.arange(500)) * 1e-290), 305)
    - round(float64(np.cos(np.arange(500)) * 1e308), -295)
    - round(float32(np.cos(np.arange(500)) * 1e-30), 35)
    - round(float64(np.arange(2000) / 1000), 2)
    - round(float32(np.cos(np.arange(2000)) / 1000), 10)
    - round(uint64([2**64 - 1, 5 * 10**18, 5 * 10**18 + 1]), -19)
  peers:
    numpy: np.round(x, decimals, out=out)
    torch: torch.round(x, decimals=decimals, out=out) if decimals else torch.round(x, out=out)
    jax: jnp.round(x, decimals)
  examples:
    - round(float32([0.5, 1.5, 2.5, -0.4, inf, nan])) == float32([0, 2, 2, -0.0, inf, nan])
    - round(int64([2**53 + 1])) == int64([2**53 + 1])
    - round(float64([0.125, 0.375, 2.675, -0.001, 1e308]), 2) == float64([0.12, 0.38, 2.67, -0.0, 1e308])
    - round(float16([3]), decimals=6) == float16([3])
    - round(int32([1250, 1350, -1251]), -2) == int32([1200, 1400, -1300])
    - round(float64([5e-324, 1.5]), 400) == float64([5e-324, 1.5])
    - round(float64([-1e308, inf]), -400) == float64([-0.0, inf])
