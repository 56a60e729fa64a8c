doc: |
  True where `x` differs from `other`.

  Integers are compared exactly, with anything. A Python float is first rounded to a float array's
  dtype. NaN differs from everything, the two zeros are equal, and inf equals itself. Empty input
  gives an empty result.
inputs: {x: T, other: T}
outputs: {y: bool}
promote: {default: by_kind, ascend950: by_kind_and_rank}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
    ascend950: [bool, common_ints, uint64, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = x != other
test:
  reference: y = ~((x <= other) & (x >= other))
  peers:
    numpy: np.not_equal(x, other, out=out)
    torch: torch.ne(x, other, out=out)
    jax: jnp.not_equal(x, other)
  examples:
    - not_equal(float32([1, 3, nan, 0, inf]), float32([2, 2, 1, -0.0, inf])) == bool([1, 1, 1, 0, 0])
    - not_equal(int64([-1]), uint64([2**64 - 1])) == bool([True])
    - not_equal(float32([2**24]), 2**24 + 1) == bool([True])
