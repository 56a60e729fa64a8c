inputs: {x: T}
outputs: {y: T}
dtypes: {T: {cpu, ascend950: [float32]}}
#! 14: 'cpu' has no value | quote a key
body: y = x
test:
  reference: y = x
  examples: [True]
