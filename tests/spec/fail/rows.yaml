inputs: {x: T, z: T = None}
attrs: {axes: axes = None, eps: float = 0}
outputs: {y: T}
axis: axes
block: eps
#! 1: `block` needs a single axis
#! 8: 'eps' is not an int attr
split:
#! 1: `split` needs a single axis
  x: [gate]
#! 3: at least two parts
  z: [a, y]
#! 3: is not a required input
#! 10: already an output
workspace: 0
#! 1: only for an op with `kernel`
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
