doc: Statements take effect in order, and each reads the arrays as they were before it.
inputs:
  cache: float32[s, d]
  source: int32[t]
  to: int32[t]
  speed: float32[s, d]
  x: float32[..., d]
  scale: float32[1]
attrs: {twice: bool = False}
updates: [cache, speed]
outputs:
  evicted: float32[t, d]
  rounded: bfloat16[..., d]
  error: float32[..., d]
  summed: float32[d]
  shifted: float32[d]
body: |
  before[i, j] = cache[to[i], j]
  for i in range(t):
      place = to[i]
      cache[place, j] = cache[source[i], j]
  evicted[i, j] = before[i, j]
  faster[i, j] = speed[i, j] * 2 + 1
  speed[i, j] = faster[i, j]
  cache[i, j] -= faster[i, j]
  rounded = x * scale
  error[..., j] = x[..., j] * scale[0] - rounded[..., j]
  summed[j] += x[..., j]
  shifted[j] = j
  if twice:
      shifted[j] = shifted[j - 1] if j else -1
  shifted[j] = shifted[j - 1] if j else -1
test: {reference: pass, examples: [True]}
