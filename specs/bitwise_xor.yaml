doc: |
  The bits that are set in just one of `x` and `other`, element by element.

  Negative integers are in two's complement, and a bool is one bit. Floats are refused, so there is
  no NaN or inf. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [bool, ints]}
body: y = x ^ other
test:
  reference: y = (x | other) & ~(x & other)
  peers:
    numpy: np.bitwise_xor(x, other, out=out)
    torch: torch.bitwise_xor(x, other, out=out)
    jax: jnp.bitwise_xor(x, other)
  examples:
    - bitwise_xor(int8([12, -1]), 10) == int8([6, -11])
    - bitwise_xor(bool([1, 0]), True) == bool([0, 1])
    - raises(TypeError, bitwise_xor(float32([1]), 1))
