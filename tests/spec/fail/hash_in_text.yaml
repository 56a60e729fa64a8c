doc: Step #1 of the method.
#! 11: start of a comment | in quotes
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
