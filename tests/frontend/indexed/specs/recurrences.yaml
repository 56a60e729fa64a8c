inputs:
  a: float64[t, c]
  u: float64[t, c]
outputs:
  h: float64[t, c]
  last: float64[c]
  prefix: float64[t, c]
  best: int64[t]
  spread: float64[t]
define: |
  def decayed(state, rate, value):
      return rate * state + value

  def dot(p, q, i, n):
      return reduce_sum(p[i, k] * q[i, k] for k in range(n))
body: |
  h[i, j] = scan(decayed, ((a[k, j], u[k, j]) for k in range(t)), 0)[i]
  last[j] = reduce(decayed, ((a[k, j], u[k, j]) for k in range(t) if k != 1), initial=1)
  prefix[i, j] = scan_sum(u[i, k] for k in range(c))[j]
  best[i] = reduce_argmax((u[i, k] for k in range(c - 1, 0, -1) if a[i, k] > 0), initial=-1)
  spread[i] = wide_mean(a[i, k] for k in range(c)) + dot(a, u, i, c)
test: {reference: pass, examples: [True]}
