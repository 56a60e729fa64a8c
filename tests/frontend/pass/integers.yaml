doc: Counts and attrs that the integers they meet cannot hold.
archs: [cpu]
inputs: {x: T}
attrs: {k: int = 200}
outputs:
  clamped: T
  share: T
  rest: T
  above: bool
  chosen: int64
  called: T
  folded: T
  lowest_seen: int64
  hashed: T
  weighed: float64
dtypes: {T: [uint8, int8, uint64]}
axis: -1
body: |
  clamped = clamp(x, -k, k + 0)
  share = x // count()
  rest = x % (count() - 1)
  above = x > index() - 1
  chosen = (count() - 1000 if index() == 0 else x) // 2
  called = minimum(x, count())
  folded = reduce(max, x, -k) if T != uint64 else reduce_max(x, initial=-k)
  lowest_seen = reduce_min(min(x, index() - 1))
  hashed = (rest * 3 + count() ^ 1) >> 1
  weighed = (x >> 1) * index() / count() if T != uint64 else float64(x) * (k**9 + 1)
test:
  reference: pass
  examples: [True]
