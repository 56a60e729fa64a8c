doc: |
  `x`, raised to at least `min` and then lowered to at most `max`.

  A bound may be an array, a scalar or None; with neither, the result is a copy. Bounds take part in
  promotion, and `max` wins where they cross. NaN in `x` or in a bound gives NaN, inf is an ordinary
  value, and -0 is below +0. An integer bound may lie beyond the dtype's range on the side
  where it has no effect. Empty input gives an empty result.
inputs: {x: T, min: T = None, max: T = None}
outputs: {y: T}
grad: [x, min, max]
promote: by_kind
integers: rounded  # rounding keeps their order
bounds: {min: lower, max: upper}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: |
  raised = x if min is None else max(x, min)
  y = raised if max is None else min(raised, max)
# At a bound the whole gradient goes to x, where `min` and `max` would share it.
backward: |
  is_low = False if min is None else x < min
  is_high = False if max is None else (x if min is None else max(x, min)) > max
  grad_x = 0 if is_low or is_high else grad_y
  grad_min = grad_y if is_low and not is_high else 0
  grad_max = grad_y if is_high else 0
test:
  reference: |
    def below(a, b):
        return (a < b) | ((a == b) & np.signbit(a))
    y = x
    if min is not None:
        y = np.where(below(y, min) | (min != min), min, y)
    if max is not None:
        y = np.where(below(max, y) | (max != max), max, y)
  backward:
    formula: y = np.clip(x, min, max)
    examples:
      - clip_backward(float32([5, 5, 5, 5]), float32([-1, 0, 1, 2]), 0, 1).grad_x == [0, 5, 5, 0]
  peers:
    numpy: np.clip(x, min, max, out=out)
    torch: |
      if min is None and max is None:
          raise NotImplementedError("torch.clamp needs a bound")
      y = torch.clamp(x, min, max, out=out)
    jax: jnp.clip(x, min, max)
  examples:
    - clip(float32([-inf, 0.5, 2, nan, -0.0]), 0, 1) == float32([0, 0.5, 1, nan, 0])
    - clip(int8([-5, 5]), max=int8([0, 3])) == int8([-5, 3])
    - clip(int32([0, 9]), 0.5) == float32([0.5, 9])
    - clip(int32([0, 9]), 5, 2) == int32([2, 2])
    - clip(float32([1]), nan) == float32([nan])
    - clip(uint8([7])) == uint8([7])
    - clip(int8([-100, 9]), -500, 500) == int8([-100, 9])
    - raises(ValueError, clip(uint8([7]), 300, 400))
