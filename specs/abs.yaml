doc: |
  The magnitude of each element.

  NaN stays NaN, -inf gives inf and -0 gives +0. The lowest signed integer wraps to itself.
  Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = abs(x)
test:
  reference: y = np.where(np.signbit(x), -x, x) if is_signed(T) else x
  backward:
    formula: y = np.abs(x)
    examples:
      - abs_backward(float32([5, 5, 5, 5]), float32([-2, -0.0, 0, 3])) == [-5, 0, 0, 5]
  peers:
    numpy: np.abs(x, out=out)
    torch: torch.abs(x, out=out)
    jax: jnp.abs(x)
  examples:
    - abs(float32([-1.5, -0.0, -inf, nan])) == float32([1.5, 0, inf, nan])
    - abs(int8([-128, -127, 3])) == int8([-128, 127, 3])
