inputs: {x: "float32[..., n]"}
attrs: {width: int}
outputs: {y: "float32[..., n]"}
grad: [x]
require: [{check: width >= 1, error: width is below 1}]
body: |
  total[..., g] = reduce_sum(x[..., k] for k in range(width * g, min(width * g + width, n)))
  y[..., j] = x[..., j] * total[..., j // width]
