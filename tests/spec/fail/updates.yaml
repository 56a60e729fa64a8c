inputs:
  x: T[..., d // 2]
#! 13: no axis gives 'd' its size | as in T[d]
  w: T[n, n / 2, count()]
#! 11: expected an integer | use //
#! 18: count() is not known yet when the inputs' shapes are checked
  step: int64[1]
  bias: T = None
updates: [x, x, step, bias, y]
#! 14: 'x' is repeated
#! 17: step is a one-value input | int64[...]
#! 23: bias may be None
#! 29: 'y' is not an input
outputs:
  y: T[n, ...]
#! 11: ... can only be the first entry
  z: T
#! 3: nothing gives z a shape | T[*bias.shape]
dtypes: {T: [float32]}
broadcast: false
axis: -1
#! 1: has no rows, so no `axis`
kernel: pass
test: {reference: y = x, examples: [True]}
