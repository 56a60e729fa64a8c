inputs:
  x: T[n, ...]
#! 11: can only be the first
  a: T[-1]
#! 8: cannot be negative
  b: T[eps]
#! 8: eps cannot be a size
  c: floats
#! 6: is a group of dtypes
  d: T T
#! 6: is not the type of an input
  e: T = 0
#! 10: can only be None
attrs:
  eps: float = 0
  f: flaot = 1
#! 6: unknown attr type | did you mean 'float'?
  g: str = a
#! 6: unknown attr type | enum(a, b)
  h: enum(up, up) = uo
#! 15: is repeated
#! 21: unknown member 'uo'
  i: enum()
#! 6: at least one member
  j: D = int8
#! 10: int8 is not on the list of D | expected float32
outputs:
  y: T = None
#! 6: is not the type of an output
dtypes: {T: [float32], D: [float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
