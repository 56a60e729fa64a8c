inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  cases: [f(1, 2)]
#! 14: YAML ends an unquoted value | quote
  examples: [True]
