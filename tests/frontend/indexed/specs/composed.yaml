doc: Calls indexed ops, whole kernels, and inline Cython whose names clash with its own.
inputs:
  table: float32[v, d]
  ids: int64[b, t]
  cache: float32[s, d]
attrs: {at: int}
updates: [cache]
outputs:
  ordered: float32[v, d]
  picked: float32[v, d]
  counts: int64[b, v]
  divisors: int64[b, t]
  products: float32[b, t, v]
cython: |
  cdef int64 step(int64 a) noexcept nogil:
      return a + 6
body: |
  ordered, places = sort(table, 0)
  picked[i, j] = table[places[i, j], j]
  counts = counted(ids, v)
  divisors[i, j] = gcd(step(ids[i, j]), 12)
  products = matvec(table, embedding(table, ids))
  put(cache, sum(table, 0), at)
test: {reference: pass, examples: [True]}
