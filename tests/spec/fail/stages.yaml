inputs:
  x: T[n]
attrs:
  fast: bool = False
  mode: enum(a, b) = a
  size: int = None
  other: int = None
  first: D = None
  second: E = None
outputs: {y: T}
dynamic: [mode]
dtypes:
  T: [float32]
  D: [float32]
  E: [float32]
  A: float64 if fast else T
#! 17: fast is not known when the op is built
  B: float64 if mode == a else x.dtype
#! 17: mode is not known
#! 32: x is not known
defaults:
  size: count() + n + bits(A)
#! 9: count() is not known yet
#! 19: n is not known yet
#! 28: A is not known yet
  other: other
#! 10: cannot read other
  first: E
#! 10: E is not known yet
  second: int8
#! 11: is not accepted here | it can be float32
  fast: True
#! 3: is not an attr with `= None`
require:
  - check: x is not None and T == float32
#! 30: T is not known yet | a check of its own
    error: no
body: y = x
test:
  reference: y = x
  examples: [True]
