attrs: {n: int, shape: shape}
outputs:
  a: float32[n / 2]
#! 14: expected an integer | use //
  b: float32[shape]
#! 14: is a list of sizes | write *shape
  c: float32[at_most(n)]
#! 14: only for an op with `kernel`
  d: float32[count()]
#! 14: the op has no inputs
  e: float32[*n]
#! 15: expected a list
  f: float32[..., -1]
#! 19: cannot be negative
  g: float32[n][0]
#! 13: one list of sizes
body: y = x
test:
  reference: y = x
  examples: [True]
