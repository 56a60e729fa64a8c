doc: Reductions and scans that feed one another.
inputs: {x: float32}
attrs: {axis: axes = -1, keepdims: bool = False}
outputs:
  normed: float32
  share: float32
  twice: float32
  peak: float32
  narrow: float8_e4m3fn
  horner: int64
  bounded: float32
  offset: int64
  first: float32
  last: float32
axis: axis
define: |
  def shift_in(state, digit, base=3):
      """The order of the elements matters."""
      shifted = state * base
      return shifted + digit

  def plus(a, b):
      return a + b

  def left(a, b):
      return a

  def right(a, b):
      return b
body: |
  weight = exp2(x - reduce_max(x))
  total = reduce_sum(weight)
  normed = weight / total
  narrow = 400 * normed
  share = scan_sum(x) / reduce_sum(abs(x))
  twice = scan(max, scan_sum(x))
  peak = reduce_max(scan_sum(x))
  horner = reduce(shift_in, int64(x), 1)
  bounded = scan(min, x, initial=reduce_sum(x) / count())
  offset = reduce(plus, int64(x), 7, any_order=True)
  first = reduce(left, x, 9)
  last = reduce(right, x, 9)
test: {reference: pass, examples: [True]}
