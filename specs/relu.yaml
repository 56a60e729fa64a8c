doc: |
  Each element, or 0 where it is negative.

  NaN and inf stay, and -inf and -0 give +0. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: by_kind
dtypes: {T: [ints, floats]}
body: y = relu(x)
test:
  reference: y = np.where(x <= 0, 0, x)
  backward:
    formula: y = np.where(x > 0, x, 0)
    examples:
      - relu_backward(float32([5, 5, 5]), float32([-2, 0, 3])) == [0, 0, 5]
  peers:
    numpy: np.maximum(x, 0, out=out)
    torch: torch.relu(x) if out is None else torch.clamp_min(x, 0, out=out)
    jax: jax.nn.relu(x)
  examples:
    - relu(float32([-2.5, -0.0, 3, inf, nan])) == float32([0, 0, 3, inf, nan])
    - relu(int8([-128, 7])) == int8([0, 7])
