doc: The elements before the first one above `include`, each plus `cdef`.
inputs: {x: T, cdef: T = None}
attrs: {include: int = 0, count: int = None, range: bool = False}
outputs:
  kept: T[at_most(x.size)]
dtypes: {T: [int32]}
workspace: 8 * count
kernel: |
  cdef int64 i
  cdef int64* scratch = <int64*>workspace
  kept_size = 0
  if range_: return  # no-cython-lint
  for i in range(count):
      # A return in a comment is no way out.
      if x[i] > include_ or (count_given and i >= count_):
          return
      scratch[i] = x[i] + (cdef_[i] if cdef_ != NULL else 0)
      kept[i] = <int32>scratch[i]
      kept_size += 1
test: {reference: pass, examples: [True]}
