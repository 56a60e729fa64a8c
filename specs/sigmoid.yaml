doc: |
  `1 / (1 + exp(-x))` for each element, within 4 ULP, subnormal results included.

  NaN stays NaN, -inf gives +0, both zeros give 0.5, and inf gives 1.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
# exp(-x) overflows only where a float16 result is zero anyway.
body: y = with_gradient_of(1 / (1 + exp(-x)), logistic(x)) if T == float16 else logistic(x)
test:
  reference: y = np.where(x > 100, 1, np.exp(x) / (np.expm1(x) + 2))
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 3}
  backward:
    formula: y = 1 / (1 + np.exp(-x))
    textbook: |
      y = 1 / (1 + np.exp(-x))
      grad_x = grad_y * y * (1 - y)
    examples:
      - sigmoid_backward(float32([4, 4, 4]), float32([-inf, 0, inf])) == [0, 1, 0]
  peers:
    numpy: np.reciprocal(1 + np.exp(np.negative(x, dtype=T)), out=out)
    torch: torch.sigmoid(x, out=out)
    jax: jax.nn.sigmoid(jnp.asarray(x, T))
  textbook: y = 1 / (1 + np.exp(-x))
  examples:
    - sigmoid(float32([0, 1, -inf, inf, nan])) == float32([0.5, 0.731058579, 0, 1, nan])
    - sigmoid(float32([-100])) == float32([3.720076e-44])
