inputs: {x: "float32[..., n]", gain: "float32[n]"}
outputs: {y: "float32[..., n]"}
grad: [x, gain]
body: y[..., j] = x[..., j] * gain[j]
backward: |
  grad_x[..., j] = -grad_y[..., j] * gain[j]
  grad_gain[j] += grad_y[..., j] * x[..., j]
