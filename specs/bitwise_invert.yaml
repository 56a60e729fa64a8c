doc: |
  Each element with all its bits flipped.

  That is `-x - 1` for a signed integer, and `not x` for a bool. Floats are refused, so there is no
  NaN or inf. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [bool, ints]}
body: y = ~x
test:
  reference: y = x == 0 if T == bool else -1 - exact(x)
  peers:
    numpy: np.bitwise_invert(x, out=out)
    torch: torch.bitwise_not(x, out=out)
    jax: jnp.bitwise_invert(x)
  examples:
    - bitwise_invert(int8([0, -128])) == int8([-1, 127])
    - bitwise_invert(uint8([1])) == uint8([254])
    - bitwise_invert(bool([1, 0])) == bool([0, 1])
