inputs:
  x: T
  lambda: T
#! 3: it is a Python keyword | 'lambda_'
  _z: T
#! 3: starts with an underscore
  out: T
#! 3: the keyword argument out=
  µ: T
#! 3: Python would read it as 'μ'
  my-input: T
#! 3: no identifier
  T: T
#! 3: already a dtype variable
  int8: T
#! 3: it is a dtype
attrs:
  x: int
#! 3: already an input
outputs: {x: T}
#! 11: cannot name an output: it is already an input
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
