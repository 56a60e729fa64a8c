doc: |
  True where `x` is above `other`.

  Integers are compared exactly, with anything. A Python float is first rounded to a float array's
  dtype. NaN on either side gives False, +0 is not above -0, and inf is not above itself. Empty
  input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: bool}
promote: {default: by_kind, ascend950: by_kind_and_rank}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = x > other
test:
  reference: y = (np.maximum(x, other) == x) & (x != other)
  peers:
    numpy: np.greater(x, other, out=out)
    torch: torch.gt(x, other, out=out)
    jax: jnp.greater(x, other)
  examples:
    - greater(float32([1, 3, nan, 0, inf]), float32([2, 2, 1, -0.0, inf])) == bool([0, 1, 0, 0, 0])
    - greater(int64([-1]), uint64([2**64 - 1])) == bool([False])
    - greater(float32([2**24]), 2**24 + 1) == bool([False])
