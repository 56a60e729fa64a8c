inputs: {x: float32, gain: float32}
outputs: {y: float32, peak: float32}
grad: [x, gain]
axis: -1
block: 4
body: |
  peak = reduce_max(x)
  y = gain * (x - peak)
