inputs: {x: "float32[n]"}
outputs: {y: "float32[n]"}
grad: [x]
body: y = squared(squared(x))
