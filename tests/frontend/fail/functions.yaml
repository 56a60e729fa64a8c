inputs: {x: T, n: int8, w: T = None}
attrs: {k: int = 1, mode: "enum(a, b) = a", over: axes = 0}
outputs: {y: T}
dtypes: {T: [float16, float32]}
define: |
  def ping(v):
      return pong(v)
  def pong(v):
      return ping(v) + 1
#! 14: ping() calls itself: ping() -> pong() -> ping()
  def peek(v):
      return v + x
#! 18: unknown name 'x' | pass it as an argument
  def open_ended(v):
      v = v + 1
#! 7: must end in `return value`
  def twice(v, v):
#! 3: plain, distinct parameters
      return v
  def nested(p, q):
      return reduce_sum(p + q)
#! 14: cannot be part of another one's step
  def placed(p, q):
      return p + q + index()
  ping = 3
#! 3: holds only `def` functions
cython: |
  cdef float64 slow(float64 v):
#! 3: slow must be `noexcept nogil`
      return v
body: |
  a1 = ping(x)
  a2 = peek(x) + open_ended(x) + twice(x, x)
  a3 = scan(nested, x)
  a4 = reduce(placed, x, 0, any_order=True)
#! 8: may use only its arguments and attrs
  y = op(x)
#! 7: unknown function 'op' | cannot call itself
