inputs:
  x: float32[m]
  ends: int64[g + 1]
  valid: bool[g]
  bins: uint8[m]
outputs:
  sums: float32[g]
  weighed: float32[256]
body: |
  sums[i] = reduce_sum(x[k] for k in range(ends[i], ends[i + 1])) if valid[i] else -1
  for k in range(m):
      weighed[(bins[k] + 200) % 256] += x[k]
test: {reference: pass, examples: [True]}
