doc: |
  True where `x` is below or equals `other`.

  Integers are compared exactly, with anything. A Python float is first rounded to a float array's
  dtype. NaN on either side gives False, the two zeros are equal, and inf equals itself. Empty input
  gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: bool}
promote: by_kind
dtypes: {T: [bool, ints, floats]}
body: y = x <= other
test:
  reference: y = np.minimum(x, other) == x
  peers:
    numpy: np.less_equal(x, other, out=out)
    torch: torch.le(x, other, out=out)
    jax: jnp.less_equal(x, other)
  examples:
    - less_equal(float32([1, 3, nan, 0, inf]), float32([2, 2, 1, -0.0, inf])) == bool([1, 0, 0, 1, 1])
    - less_equal(int64([-1]), uint64([2**64 - 1])) == bool([True])
    - less_equal(float32([2**24]), 2**24 + 1) == bool([True])
