inputs: {x: T, weight: T = None, bias: T}
#! 34: bias has no default, but follows weight | move it before
attrs:
  eps: float
#! 3: eps has no default | after an optional input every attr needs one
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
