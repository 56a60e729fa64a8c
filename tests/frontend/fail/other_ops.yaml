inputs: {x: T, n: int8, w: T = None}
attrs: {k: int = 1, mode: "enum(a, b) = a", over: axes = 0}
outputs: {y: T}
dtypes: {T: [float16, float32]}
define: |
  from scaled import gained, lost
#! 3: there is no other op scaled that defines lost
  from . import gained
#! 3: there is no other op . that defines gained
body: |
  a1 = sum(x)
#! 8: sum works along other rows than its caller does | reduce_sum
  a2 = halve(n)
#! 8: halve does not take int8 | float32
  a3 = halve(x, -1)
#! 8: halve refuses this: times is -1
  a4 = halve(x, 0.5)
#! 8: times must be an integer
  a5 = scan(opaque, x)
#! 8: opaque takes whole arrays
  a6 = echo(x)
#! 8: op calls itself: op -> echo -> op
  a7 = halves(x)
#! 8: halves takes whole arrays | declare the shapes
  a8 = gained(x)
#! 8: gained reads gain of scaled, so it cannot be imported
  y = x
