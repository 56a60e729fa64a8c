doc: Blocks of one half of a split input, scaled by the other half.
inputs:
  x: float32
  unused: int8 = None
  bias: float32[n] = None
attrs: {size: int = 4, axis: int = -1}
outputs: {y: float32, top: float32, length: int32, place: int32}
axis: axis
block: size
split: {x: [gate, up]}
define:
  centred(v): v - reduce_min(v)
body: |
  top = reduce_max(gate)
  y = centred(up) * top + (0 if bias is None else bias + n)
  length = count()
  place = index()
test: {reference: pass, examples: [True]}
