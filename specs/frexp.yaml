doc: |
  Splits each element, exactly, into `mantissa * 2**exponent` with `0.5 <= abs(mantissa) < 1`.

  Subnormals are split like any other number. NaN, inf and both zeros give themselves and an
  exponent of 0. Integers and bools become float32. Empty input gives empty results.
archs: [cpu]
inputs: {x: T}
outputs: {mantissa: T, exponent: int32}
promote: to_float
integers: rounded  # the same as rounding the mantissa
dtypes:
  T: [floats]
  Word: int64 if T == float64 else int32
body: |
  width, bias = (52, 1022) if T == float64 else (23, 126)
  size = abs(x)
  is_subnormal = T != float16 and size < 2.0**-bias  # float16 has none once it is float32
  # Under the exponent field of 1, a subnormal's fraction reads 1 + size * 2^bias.
  scaled = bitcast(bitcast(size, Word) | (bias + 1 << width), dtype_of(x)) - 1
  word = bitcast(scaled if is_subnormal else size, Word)
  fraction = bitcast(word & (2**width - 1) | (bias << width), dtype_of(x))
  is_split = 0 < size < inf
  mantissa = copysign(fraction, x) if is_split else x
  exponent = (word >> width) - (2 * bias if is_subnormal else bias) if is_split else 0
test:
  reference: |
    mantissa, exponent = np.frexp(x)
    exponent = np.where(np.isfinite(x), exponent, 0)
  peers:
    numpy: np.frexp(np.asarray(x, T), out=out or (None, None))
    torch: torch.frexp(x.to(T), out=out)
    jax: jnp.frexp(x)
  examples:
    - frexp(float32([8, -3, 2.0**-149])) == (float32([0.5, -0.75, 0.5]), int32([4, 2, -148]))
    - frexp(float64([-0.0, inf, nan])) == (float64([-0.0, inf, nan]), int32([0, 0, 0]))
    - frexp(float64([3 * 2.0**-1074])) == (float64([0.75]), int32([-1072]))
