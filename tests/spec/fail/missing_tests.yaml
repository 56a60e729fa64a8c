inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  examples: []
#! 3: `test` needs `reference`
#! 13: needs at least one example
