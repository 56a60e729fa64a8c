doc: Rows of integers far from zero, under `to_float`.
archs: [cpu]
inputs: {x: T}
outputs: {since: T, running: T, latest: int64, whole: int64}
promote: to_float
dtypes: {T: [float32]}
axis: -1
body: |
  since = x - reduce_min(x)
  running = scan_sum(subtract(x, reduce_max(x)))
  latest = reduce_argmax(x)
  whole = floor(x + 0.5)
test:
  reference: pass
  examples: [True]
