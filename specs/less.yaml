doc: |
  True where `x` is below `other`.

  Integers are compared exactly, with anything. A Python float is first rounded to a float array's
  dtype. NaN on either side gives False, -0 is not below +0, and inf is not below itself.
  Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: bool}
promote: {default: by_kind, ascend950: by_kind_and_rank}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = x < other
test:
  reference: y = (np.minimum(x, other) == x) & (x != other)
  peers:
    numpy: np.less(x, other, out=out)
    torch: torch.lt(x, other, out=out)
    jax: jnp.less(x, other)
  examples:
    - less(float32([1, nan, -0.0, inf]), float32([2, 1, 0, inf])) == bool([1, 0, 0, 0])
    - less(int8([-1]), uint32([2**32 - 1])) == bool([True])
    - less(float16([0.1]), 0.1) == bool([False])
    - less(int64([-3]), uint64([2**63])) == bool([True])
    - less(int64([1700000001]), 1700000050.0) == bool([True])
    - less(uint8([7]), 256) == bool([True])
