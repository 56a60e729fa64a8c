doc: |
  Each element with the other sign.

  NaN stays NaN, and zeros and inf change their sign. Integers wrap, so the lowest signed one gives
  itself. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [ints, floats]
    ascend: [int8, int32, int64, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = -x
test:
  reference: y = x * -1 if is_float(T) else 0 - exact(x)
  peers:
    numpy: np.negative(x, out=out)
    torch: torch.negative(x, out=out)
    jax: jnp.negative(x)
  examples:
    - negative(float32([1.5, 0, -inf, nan])) == float32([-1.5, -0.0, inf, nan])
    - negative(int8([-128, 3])) == int8([-128, -3])
    - negative(uint8([1])) == uint8([255])
