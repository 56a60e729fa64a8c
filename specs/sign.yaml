doc: |
  -1, 0 or 1, as each element is negative, zero or positive.

  NaN stays NaN, inf and -inf give 1 and -1, and both zeros give +0. A bool is unchanged. Empty
  input gives an empty result.
inputs: {x: T}
outputs: {y: T}
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, int32, int64, native_halves, float32, float64]
body: y = x if T == bool else sign(x) + 0
test:
  reference: |
    y = np.where(x != x, x, (x > 0) * 1 - (x < 0)) if is_float(T) else (x > 0) * 1 - (x < 0)
  peers:
    numpy: np.sign(x, out=out)
    torch: torch.sign(x, out=out)
    jax: jnp.sign(x)
  examples:
    - sign(float32([-2.5, -0.0, 1e-45, inf, nan])) == float32([-1, 0, 1, 1, nan])
    - sign(int8([-128, 0, 7])) == int8([-1, 0, 1])
