doc: |
  The larger of `x` and `other`, element by element.

  NaN on either side wins, even over inf, and +0 is above -0. Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: {default: by_kind, ascend950: by_kind_and_rank}
integers: rounded  # rounding keeps their order
bounds: {x: lower, other: lower}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = (x or other) if T == bool else max(x, other)
test:
  reference: y = np.where((x > other) | (x != x) | ((x == other) & ~np.signbit(x)), x, other)
  backward:
    formula: y = np.maximum(x, other)
    examples:
      - maximum_backward(float32([4, 4]), float32([1, 2]), float32([1, 1])) == ([2, 4], [2, 0])
  peers:
    numpy: np.maximum(x, other, out=out)
    torch: torch.maximum(x, other, out=out)
    jax: jnp.maximum(x, other)
  examples:
    - maximum(int32([1, 5]), int32([3, 2])) == int32([3, 5])
    - maximum(float32([nan, 0, -0.0, inf]), float32([1, -0.0, 0, nan])) == float32([nan, 0, 0, nan])
    - maximum(uint8([10, 200]), int8([-1, 100])) == int16([10, 200])
