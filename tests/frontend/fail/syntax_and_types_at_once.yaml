inputs: {x: T, n: int8, w: T = None}
attrs: {k: int = 1, mode: "enum(a, b) = a", over: axes = 0}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: |
  a1 = {x}
#! 8: does not have this syntax
  a2 = a1 + (x >> 1)
  a3 = x >> 1
#! 8: `>>` takes integers
  if x: a4 = 1
#! 3: an `if` statement | a if condition else b
  a5 = np.exp(x) + a4
#! 8: an attribute | bare name
  a6 = sqtr(x)
#! 8: unknown function 'sqtr' | 'sqrt'
  a7 = true if w is null else flaot32
#! 8: unknown name 'true' | write True
#! 21: unknown name 'null' | write None
#! 31: unknown name 'flaot32' | 'float32'
  a8 = float(x)
#! 8: unknown function 'float' | float32 or float64
  a9 = min(x)
#! 8: min: missing a required argument | (a, b)
  b1 = cast(x, T, round=rint, round=rint)
#! 31: round is given twice
  b2 = scan(scan, x)
#! 13: must name a function of two values
  b3 = exp
#! 8: unknown name 'exp' | call it
  y = x
