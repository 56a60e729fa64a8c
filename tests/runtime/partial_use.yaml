doc: Its kernels ignore one input, and a per-row output is a constant in one of them.
inputs:
  x: float16
  ignored: int8 = None
  whole: T = None
attrs: {gain: float = None}
outputs: {y: float16, scale: float32}
dtypes: {T: [float32]}
compute: {T: int8}
axis: -1
body: |
  scale = 7 if gain is None else reduce_max(x) * gain
  y = tanh(x) / scale + (0 if whole is None else whole)
test: {reference: pass, examples: [True]}
