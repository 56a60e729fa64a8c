doc: |
  The bits that are set in `x` or in `other`, element by element.

  Negative integers are in two's complement, and a bool is one bit. Floats are refused, so there is
  no NaN or inf. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [bool, ints]}
body: y = x | other
test:
  reference: y = ~(~x & ~other)
  peers:
    numpy: np.bitwise_or(x, other, out=out)
    torch: torch.bitwise_or(x, other, out=out)
    jax: jnp.bitwise_or(x, other)
  examples:
    - bitwise_or(int8([12, -1]), 10) == int8([14, -1])
    - bitwise_or(bool([1, 0]), True) == bool([1, 1])
    - raises(TypeError, bitwise_or(float32([1]), 1))
