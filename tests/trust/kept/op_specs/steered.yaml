doc: A derived gradient that is steered. It passes through the rounding, and not into the factor.
inputs: {x: float32}
outputs: {y: float32}
grad: [x]
body: y = with_gradient_of(rint(x), x) * stop_gradient(x)
test:
  reference: y = np.rint(x) * x
  backward:
    formula: y = (x + stop_gradient(np.rint(x) - x)) * stop_gradient(x)
    examples:
      - steered_backward(float32([2]), float32([2.75])) == float32([5.5])
  examples:
    - steered(float32([2.75])) == float32([8.25])
