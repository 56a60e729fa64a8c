inputs: {x: T, weight: T = None, bias: T}
#! 34: bias has no default, but follows weight | move it before
attrs:
  eps: float
#! 3: eps has no default | unless `order` lists the arguments another way
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
