doc: |
  `x` where `condition` is true, and `other` elsewhere.

  All three broadcast; only `x` and `other` are promoted. A chosen NaN, inf or signed zero is kept,
  and the value not chosen has no effect. Empty input gives an empty result.
inputs: {condition: bool, x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: by_kind
integers: rounded  # as the result is
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, ints, native_halves, float32, float64]
    ascend310p, ascend310b: [bool, ints, floats]
max_rank: {ascend: 8}
body: y = x if condition else other
test:
  reference: y = np.choose(condition.astype(np.intp), [other, x])
  peers:
    numpy: np.where(condition, x, other)
    torch: torch.where(condition, x, other, out=out)
    jax: jnp.where(condition, x, other)
  examples:
    - where(bool([True, False]), float32([-0.0, nan]), float32([nan, inf])) == float32([-0.0, inf])
    - where(bool([True, False]), uint8([200, 1]), int8([0, -1])) == int16([200, -1])
    - where(bool([True, False]), float16([1, 2]), -inf) == float16([1, -inf])
    - raises(TypeError, where(float32([1]), float32([1]), float32([2])))
