# Why NumPy or torch differs from a spec, for peer_table.py. The first entry that fits is used.
#
# ops, libraries, dtypes, kinds   lists; one that is left out fits all
# verdict                         wrong, less accurate or convention
# why                             a sentence for the table

- ops: [minimum, maximum]
  kinds: [sign of zero]
  verdict: convention
  why: It does not put -0 below +0 as IEEE 754-2019 does, so either zero may come back.

- ops: [minimum, maximum]
  dtypes: [mixed]
  kinds: [dtype]
  verdict: convention
  why: It promotes mixed dtypes by another rule.

- ops: [linspace]
  kinds: [unexpected NaN]
  verdict: convention
  why: An end that is not finite makes even the ends NaN; we keep them exact.

- ops: [linspace]
  libraries: [torch]
  dtypes: [float16, bfloat16]
  kinds: [accuracy, wrong value, unexpected inf]
  verdict: wrong
  why: Inner points drift. In float16, 100,000 steps from 0 to 1 are off by up to 0.5.

- ops: [linspace]
  libraries: [torch]
  dtypes: [int8, uint8, int16, int32]
  kinds: [off by one]
  verdict: convention
  why: It truncates the ends before it interpolates; we truncate only the result.

- ops: [linspace]
  libraries: [numpy]
  dtypes: [int8, uint8, int16, uint16, int32, uint32]
  kinds: [off by one]
  verdict: wrong
  why: A point that is exactly 65 can come out as 64.99999999999999, and then be truncated.

- ops: [linspace]
  dtypes: [int64, uint64]
  kinds: [off by one, wrong value]
  verdict: wrong
  why: It is not exact beyond 2^53.
