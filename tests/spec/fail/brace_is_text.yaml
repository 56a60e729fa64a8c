require:
  - check: x.ndim > 0
    error: {x.ndim}
#! 12: expected text, got a mapping | in quotes
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
