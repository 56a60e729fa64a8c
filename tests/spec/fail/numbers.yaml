inputs: {x: T}
outputs: {y: T}
attrs:
  a: int = 010
#! 12: 010 is ambiguous | write 10
  b: int = 1.5
#! 12: expected an integer
  c: float = 0,5
#! 14: expected a number | decimal point
  d: bool = maybe
#! 13: expected True or False
  e: int = 9223372036854775808
#! 12: does not fit in 64 bits
  f: axes = (1, 1)
#! 13: names an axis twice
  g: shape = [-1]
#! 14: cannot be negative
axis: 01
#! 7: leading zero
require:
  - check: x.ndim < 08
#! 21: leading zero
    error: no
    status: 0
#! 13: a status is 1 to
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
