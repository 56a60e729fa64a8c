doc: A whole kernel. The distinct values above `range`, each row in order, and each row's sum.
archs: [cpu]
inputs: {x: T, offset: T = None}
attrs:
  range: int = None
  order: enum(rising, falling) = rising
outputs:
  kept: T[at_most(x.size)]
  ordered: T[*x.shape]
  sums: int64[*x.shape[:-1]]
dtypes: {T: [int32]}
axis: -1
cython: |
  ctypedef struct Rows:
      Team* team
      const int32* x
      int64* sums
      int64 count

  cdef void sum_row(void* context, int64 task, int worker) noexcept nogil:
      cdef Rows* own = <Rows*>context
      cdef int64 i
      if cancelled(own.team, worker):
          return
      for i in range(own.count):
          own.sums[task] += own.x[task * own.count + i]
workspace: >-
  8 * x_size + sort_workspace(T, rows, count, threads) + distinct_workspace(T, x_size, False, threads)
kernel: |
  cdef int64 i, found
  cdef Rows context
  cdef Task task = sum_row
  cdef char* rest = workspace + 8 * x_size
  for i in range(rows):
      sums[i] = offset[0] if offset != NULL else 0
  context.team, context.x, context.sums, context.count = team, x, sums, count
  parallel(team, rows, task, &context)
  sort_rows(team, T, x, rows, count, order == 1, ordered, <int64*>workspace, rest)
  found = distinct(team, T, x, x_size, True, kept, NULL, NULL, rest)
  kept_size = found
  if not range_given:
      return
  kept_size = 0
  for i in range(found):
      if kept[i] > range_:
          kept[kept_size] = kept[i]
          kept_size += 1
test:
  reference: kept, ordered, sums = np.unique(x), np.sort(x), x.sum(-1)
  canonical: kept = np.sort(kept)
  cases: ["levels(int32([[5, 5, 0], [-1, 9, 0]]))"]
  examples:
    - levels(int32([[3, 1], [2, 3]])) == (int32([1, 2, 3]), int32([[1, 3], [2, 3]]), int64([4, 5]))
    - levels(int32([1, 3, 2]), int32([10]), 1, "falling") == ([2, 3], [3, 2, 1], 16)
