inputs:
  cache: float32[s, d]
  row: float32[d]
attrs: {at: int}
updates: [cache]
body: cache[at + 0, j] = row[j]
test: {reference: pass, examples: [True]}
