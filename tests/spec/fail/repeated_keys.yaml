inputs: {x: T, x: T}
#! 16: the key 'x' is repeated
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
Body: y = -x
#! 1: the key 'body' is repeated | first given on line 4
test:
  reference: y = x
  examples: [True]
