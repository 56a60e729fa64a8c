doc: Enums that choose a formula and a dtype, and calls of other ops and of Cython.
inputs:
  x: T
  other: U
attrs:
  formula: enum(least, folded) = least
  width: enum(narrow, wide) = wide
  side: enum(left, float16) = left
outputs: {y: R}
dtypes:
  T: [int16, float32]
  U: [int16, float32]
  R: bfloat16 if width == narrow else float64
combinations:
  - {T: int16, U: int16}
  - {T: float32, U: float32}
dynamic: [side]
cython: |
  cdef int64 group(int64 a, int64 b) noexcept nogil:
      while b:
          a, b = b, a % b
      return a

  cdef bint lane(int64 a) noexcept nogil:
      return <bint><int>(a & 256)
body: |
  chosen = minimum(x, other) if formula == least else group(abs(x), abs(other)) + lane(x)
  signed = -chosen if side == float16 else chosen
  y = torch.float64(cast(fp32(signed), "FP32"))
test: {reference: pass, examples: [True]}
