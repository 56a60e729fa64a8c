doc: |
  `x / other` rounded down to a whole number, element by element.

  It is `divide` with `"floor"`, and rounds the true quotient, so 1 over 0.1 gives 9. NaN, inf and
  signed zeros follow IEEE 754 division: 1 over 0 is inf, and -1 over inf is -0. An integer quotient
  by zero is 0, and the lowest integer over -1 wraps to itself. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
promote: by_kind
dtypes: {T: [ints, floats]}
body: y = x // other
test:
  reference: |
    if is_float(T):
        y = exact_divide(x, other)
        y = np.where(np.abs(y) < 2.0 ** (63 if is_exact else 53 if T == float64 else 24), np.floor(y), y)
        y = y if is_exact else rounded(y, float64 if T == float64 else float32)
    else:
        y = np.frompyfunc(lambda a, b: a // b if b else 0, 2, 1)(exact(x), exact(other))
  peers:
    numpy: np.floor_divide(x, other, out=out)
    torch: torch.floor_divide(x, other, out=out)
    jax: jnp.floor_divide(x, other)
  examples:
    - floor_divide(int8([7, -7, 1, -128]), int8([2, 2, 0, -1])) == int8([3, -4, 0, -128])
    - floor_divide(float64([1, -1, inf, 0]), float64([0.1, inf, 2, 0])) == float64([9, -0.0, inf, nan])
