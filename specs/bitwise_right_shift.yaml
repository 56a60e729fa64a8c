doc: |
  `x` shifted right by `other` bits, element by element.

  It rounds down, so a negative `x` stays negative. A count that is negative, or at least the
  dtype's width, gives 0, or -1 for a negative `x`. Floats are refused, so there is no NaN or inf.
  Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [ints]}
body: y = x >> other
test:
  reference: |
    y = np.frompyfunc(lambda a, n: a // 2 ** (n if 0 <= n < 64 else 64), 2, 1)(exact(x), exact(other))
  domain: {other: [-2, 66]}
  peers:
    numpy: np.bitwise_right_shift(x, other, out=out)
    torch: torch.bitwise_right_shift(x, other, out=out)
    jax: jnp.bitwise_right_shift(x, other)
  examples:
    - bitwise_right_shift(int8([13, -13, -13, 13]), int8([2, 2, 8, -1])) == int8([3, -4, -1, 0])
