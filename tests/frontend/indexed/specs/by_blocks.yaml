inputs: {x: float32}
outputs: {y: float32, peak: float32}
axis: -1
block: 20
body: |
  peak = reduce_max(abs(x))
  y = x / peak
test: {reference: pass, examples: [True]}
