doc: Calls ops that work along rows, each along an axis of its own.
inputs:
  x: float32[m, n]
  b: float32[..., n]
attrs: {eps: float = 0.5}
outputs:
  down: float32[m, n]
  totals: float32[m]
  centred: float32[..., n]
  running: float32[m, n]
  everything: float32[]
  gated: float32[m, n // 2]
  codes: float32[m, n]
  ramp: float32[n]
  tail: float32[m]
body: |
  down = softmax(x * 2, 0)
  totals = sum(x, -1)
  centred = rms_norm(b - mean(b, -1, keepdims=True), eps=eps)
  running = cumsum(x, 0)
  everything = amax(x)
  gated = swiglu(x)
  codes = by_blocks(x)[0]
  ramp = linspace(0, n - 1, n)
  tail[i] = logsumexp((x[i, k] for k in range(i, n)), -1)
test: {reference: pass, examples: [True]}
