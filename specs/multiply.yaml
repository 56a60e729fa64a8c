doc: |
  `x * other`, element by element.

  Floats are correctly rounded; a 16-bit float times a Python float is rounded to float32 first.
  NaN, inf and signed zeros follow IEEE 754: 0 times inf is NaN, and -1 times 0 is -0.
  Integers wrap, and bools give `and`. Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = (x and other) if T == bool else x * other
test:
  reference: |
    if is_float(T):
        y = exact_fma(x, other, -0.0)
        y = y if is_exact else rounded(y, float64 if T == float64 else float32)
    else:
        y = exact(x) * exact(other)
  peers:
    numpy: np.multiply(x, other, out=out)
    torch: torch.mul(x, other, out=out)
    jax: jnp.multiply(x, other)
  examples:
    - multiply(float32([1.5, 0, -1]), float32([4, inf, 0])) == float32([6, nan, -0.0])
    - multiply(uint8([16, 3]), 17) == uint8([16, 51])
    - multiply(float16([0.001]), 1e5) == float16([100.0625])
    - multiply(bool([True, True]), bool([True, False])) == bool([True, False])
