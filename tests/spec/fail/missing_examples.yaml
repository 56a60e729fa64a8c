inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples:
#! 3: `test` needs `examples`
