inputs: {x: T}
attrs:
  mode: emum(up, down)
#! 9: is not the type of an attr
outputs: {y: T}
dtypes: {T: [float32]}
require:
  - {check: mode == up, error: no}
body: y = x
test: {reference: y = x, examples: [True]}
