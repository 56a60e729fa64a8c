# Why NumPy or torch differs from a spec, for peer_table.py. The first entry that fits is used.
#
# ops, libraries, dtypes, kinds   lists; one that is left out fits all
# verdict                         wrong, less accurate or convention
# why                             a sentence for the table

- ops: [minimum, maximum]
  kinds: [sign of zero]
  verdict: convention
  why: It does not put -0 below +0 as IEEE 754-2019 does, so either zero may come back.

- ops: [linspace]
  libraries: [torch]
  dtypes: [float16, bfloat16]
  kinds: [accuracy, wrong value, unexpected inf, unexpected NaN]
  verdict: wrong
  why: The step and the index are held in the 16-bit type, so inner points drift or overflow.

- ops: [linspace]
  libraries: [torch]
  dtypes: [int8, uint8, int16, int32, int64]
  kinds: [off by one]
  verdict: convention
  why: It truncates the ends before it interpolates; we truncate only the result.
