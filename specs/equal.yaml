doc: |
  True where `x` equals `other`.

  Integers are compared exactly, with anything. A Python float is first rounded to a float array's
  dtype. NaN equals nothing, -0 equals +0, and inf equals itself.
  Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: bool}
promote: {default: by_kind, ascend950: by_kind_and_rank}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, uint32, uint64, native_halves, float32, float64]
    ascend910b: [bool, common_ints, native_halves, float32, float64]
    ascend950: [bool, common_ints, uint64, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = x == other
test:
  reference: y = (x <= other) & (x >= other)
  peers:
    numpy: np.equal(x, other, out=out)
    torch: torch.eq(x, other, out=out)
    jax: jnp.equal(x, other)
  examples:
    - equal(float32([1, nan, -0.0, inf]), float32([2, nan, 0, inf])) == bool([0, 0, 1, 1])
    - equal(int8([-1]), uint8([255])) == bool([False])
    - equal(float16([0.1]), 0.1) == bool([True])
    - equal(int64([-1, 2**63 - 1]), uint64([2**64 - 1, 2**63 - 1])) == bool([False, True])
    - equal(float32([2**24]), 2**24 + 1) == bool([False])
