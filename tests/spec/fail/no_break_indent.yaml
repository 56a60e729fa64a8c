inputs: {x: T}
outputs:
  y: T
  z: T
#! 1: a no-break space
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
