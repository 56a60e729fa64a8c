inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples:
    - f(lambda v: v)
#! 7: expected an expression, got a mapping | in quotes
