inputs: {x: T, n: int8, w: T = None}
attrs: {k: int = 1, mode: "enum(a, b) = a", over: axes = 0}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: |
  é = x + (x & 1)
#! 12: `&` takes integers, got a float32 value and an integer | bitcast
  follows = é + 1
  b = 1 + min(n, 300)
#! 11: int8 cannot hold 300 | widen
  c = uint64(n) + n
#! 7: uint64 and int8 have no common type | cast
  d = 2 * (x * w)
#! 16: w is None in some calls | `a if w is None else b`
  e = cast(x, 3)
#! 7: expected a dtype, got an integer
  f = cast(x, int8, round=a)
#! 7: 'a' is not a rounding mode | rint
  g = cast(x, float16, round=hybrid)
#! 7: for hifloat8 only
  h = bitcast(x, int8)
#! 7: one size
  i = mode == "c"
#! 7: 'c' is no enum member
  j = over + 1
#! 7: over is a list of integers
  l, m = x
#! 3: 2 names are assigned a float32 value
  o = float32 if x > 0 else float64
#! 7: expected a number, got the dtype float32
  p = ((x, x), x)
#! 7: cannot hold another tuple
  q = reduce_sum(x, initial=x)
#! 7: `initial` must be one value for the whole row
  r = 1 << 5000
#! 7: over the limit of 4096 bits
  y = x
