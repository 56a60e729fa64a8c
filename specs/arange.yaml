doc: |
  `start`, `start + step` and so on, short of `stop`: `ceil((stop - start) / step)` values, or none.

  `arange(stop)` starts at 0.
  `dtype` defaults to int64 if all three are integers, else float32. With whole numbers the length
  is exact, and so is each value until it is stored, if int64 holds them all or `dtype` is an
  integer. Otherwise each value is rounded once in float64, then cast.
  NaN, inf, a zero step and values that an integer dtype cannot hold are refused. -0 counts as 0.
  The result is empty if `start` is at or past `stop`.
attrs: {start: number = None, stop: number = None, step: number = 1, dtype: T = None}
takes_over: {stop: start}
outputs:
  y: >-
    T[0 if (start >= stop if step > 0 else start <= stop) else
    -((trunc(start) - trunc(stop)) // trunc(step))
    if is_whole(start) and is_whole(stop) and is_whole(step) else max(1, ceil((stop - start) / step))]
dtypes:
  T:
    cpu: [ints, floats]
    ascend: [int32, int64, native_halves, float32, float64]
defaults:
  start: 0
  dtype: float32 if is_float(start) or is_float(stop) or is_float(step) else int64
require:
  - check: isfinite(start) and isfinite(stop) and isfinite(step) and isfinite((stop - start) / step)
    error: there is no finite range from {start} to {stop} in steps of {step}
  - check: >
      is_float(T) or (start >= stop if step > 0 else start <= stop) or fits(start, T) and fits(
      trunc(start) - trunc(step) * ((trunc(start) - trunc(stop)) // trunc(step) + 1)
      if is_whole(start) and is_whole(stop) and is_whole(step)
      else start + step * max(0, ceil((stop - start) / step) - 1), T)
    error: "{T} cannot hold every value from {start} to {stop} in steps of {step}"
body: |
  is_exact = is_integer(T) and is_integer(start) and is_integer(step)
  y = T(start) + T(index()) * T(step) if is_exact else fma(float64(index()), step, start + 0.0)
special:
  # Careful: float64 would round these whole numbers, before or after they are added.
  - when: >
      is_whole(start) and is_whole(step) and 2**53 < max(abs(start), abs(stop), abs(stop - start))
      and fits(start, int64) and fits(stop, int64) and fits(step, int64)
    body: y = int64(start) + int64(index()) * int64(step)
  - when: T == uint64 and is_whole(start) and is_whole(step) and fits(step, int64)
    body: y = T(start) + T(index()) * T(int64(step))
test:
  reference: |
    if all(v == int(v) for v in (start, stop, step)):
        length = len(range(int(start), int(stop), int(step)))
    else:
        length = builtins.max(1, math.ceil((stop - start) / step))
    in_reach = fits(step, int64) and (T == uint64 or fits(start, int64) and fits(stop, int64))
    are_ints = is_integer(T) and isinstance(start, int) and isinstance(step, int)
    if are_ints or (in_reach and start == int(start) and step == int(step)):
        y = np.array([int(start) + i * int(step) for i in range(length)], object)
    else:
        steps = np.arange(length, dtype=np.longdouble)
        y = rounded(exact_fma(steps, float(step), float(start) or 0.0), float64)
  domain: {start: [-inf, inf], stop: [-inf, inf], step: [-1e308, 1e308]}
  peers:
    numpy: np.arange(start, stop, step, dtype=dtype)
    torch: torch.arange(start, stop, step, dtype=dtype, out=out)
    jax: jnp.arange(start, stop, step, dtype=dtype)
  examples:
    - arange(5) == int64([0, 1, 2, 3, 4])
    - arange(2.5) == float32([0, 1, 2])
    - arange(stop=5, step=2, dtype=uint8) == uint8([0, 2, 4])
    - arange(0, 5, 2) == int64([0, 2, 4])
    - arange(1, 0, -0.25) == float32([1, 0.75, 0.5, 0.25])
    - arange(0, 2**62 + 1, 2**61) == int64([0, 2**61, 2**62])
    - arange(2**64 - 1, 2**64 - 3, -1, uint64) == uint64([2**64 - 1, 2**64 - 2])
    - arange(-100, 200, 100, int8) == int8([-100, 0, 100])
    - arange(0.5, 3, 1, int32) == int32([0, 1, 2])
    - arange(2**60 + 1, 2**60 + 3, 1.0, int64) == int64([2**60 + 1, 2**60 + 2])
    - arange(2**53 + 1, 2**53 + 3, dtype=float64) == float64([2**53, 2**53 + 2])
    - arange(0.0, 2**53 + 1, 2**53, int64) == int64([0, 2**53])
    - arange(2**63 + 1, 2**63 + 3, 1.0, uint64) == uint64([2**63 + 1, 2**63 + 2])
    - arange(3, 0).shape == (0,)
    - raises(TypeError, arange())
    - raises(ValueError, arange(0, 1, 0))
    - raises(ValueError, arange(0, inf))
    - raises(ValueError, arange(0, 257, dtype=uint8))
