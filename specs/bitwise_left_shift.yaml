doc: |
  `x` shifted left by `other` bits, element by element.

  Bits that leave the dtype are lost. A count that is negative, or at least the dtype's width, gives
  0. Floats are refused, so there is no NaN or inf. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [ints]}
body: y = x << other
test:
  reference: |
    y = np.frompyfunc(lambda a, n: a * 2**n if 0 <= n < bits(T) else 0, 2, 1)(exact(x), exact(other))
  domain: {other: [-2, 66]}
  peers:
    numpy: np.bitwise_left_shift(x, other, out=out)
    torch: torch.bitwise_left_shift(x, other, out=out)
    jax: jnp.bitwise_left_shift(x, other)
  examples:
    - bitwise_left_shift(int8([3, 1, 1, 1]), int8([2, 7, 8, -1])) == int8([12, -128, 0, 0])
