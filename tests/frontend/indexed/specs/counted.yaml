inputs:
  ids: int64[..., t]
attrs: {size: int}
outputs:
  counts: int64[..., size]
body: |
  for i in range(t):
      counts[..., ids[..., i]] += 1
test: {reference: pass, examples: [True]}
