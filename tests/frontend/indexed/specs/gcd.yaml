inputs: {a: int64, b: int64}
outputs: {y: int64}
cython: |
  cdef int64 step(int64 a, int64 b) noexcept nogil:
      while b:
          a, b = b, a % b
      return a
body: y = step(a, b)
test: {reference: pass, examples: [True]}
