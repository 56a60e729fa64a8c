attrs:
  mode: enum(up, down)
  eps: float
  keepdims: int
#! 3: keepdims must be a bool
axis: axsi
#! 7: is not an int or axes attr
dynamic: [eps]
#! 11: is not an enum attr
aliases:
  mode: {up: [1], down: [1, up], left: [2]}
#! 26: 1 already stands for up
#! 29: 'up' already stands for up
#! 34: unknown member
  eps: {}
#! 3: is not an enum or dtype attr
define:
  twice: 2
#! 3: is not the head of a function
  half(v): v /// 2
#! 16: invalid syntax
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
