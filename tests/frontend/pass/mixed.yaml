doc: Integers that meet floats inside a body.
archs: [cpu]
inputs: {x: T, real: float32}
attrs: {limit: float, k: int}
outputs:
  {below: bool, gap: float32, ratio: float32, power: float32, same: bool, centred: float32,
   above: bool, half: int64, short: float32}
dtypes: {T: [int8, int32, int64]}
body: |
  below = x < limit
  gap = x - real
  ratio = x / 3
  power = real ** k
  same = real == 16777217
  centred = x - reduce_sum(x) / count()
  above = x / 2 > 850000000
  half = floor(x / 2)
  short = real - count()
test:
  reference: pass
  examples: [True]
