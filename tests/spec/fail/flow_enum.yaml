attrs: {mode: enum(a, b) = a}
#! 21: YAML ends an unquoted value at ',' | quote the value
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
