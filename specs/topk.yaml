doc: |
  The `k` largest elements of `x` along `axis`, from the largest down, and the index of each.

  With `largest=False` they are the `k` smallest, from the smallest up. Either way they are the head
  of `sort`: of equal elements the first comes first, NaN is above inf, and the two zeros are equal.
  `k` is at most the length of the axis, so an empty axis needs `k=0`, which gives empty results.
inputs: {x: T}
attrs:
  k: int
  axis: int = -1
  largest: bool = True
outputs:
  values: T[*resized(x.shape, axis, k)]
  indices: int64[*resized(x.shape, axis, k)]
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [common_ints, native_halves, float32, float64]
    ascend950: [ints, native_halves, float32, float64]
max_rank: {ascend: 8}
axis: axis
rows: independent
require:
  - check: 0 <= k <= count()
    error: k must be from 0 to the {count()} elements along the axis, got {k}
cython: |
  cdef extern from *:
      enum:
          OG_DTYPE_bool, OG_DTYPE_uint8, OG_DTYPE_uint16, OG_DTYPE_uint32, OG_DTYPE_uint64
          OG_DTYPE_float16, OG_DTYPE_bfloat16, OG_DTYPE_float32, OG_DTYPE_float64

  cdef enum:
      TOPK_BLOCK = 32
      TOPK_TASK = 16384  # elements that are worth a task
      TOPK_ROW = 480  # and those that take as long as a row's own work

  # An element's bits, or its key: an integer that is larger the earlier the element comes.
  ctypedef fused topk_word:
      int8
      int16
      int32
      int64

  ctypedef struct TopkOrder:
      int64 top  # the top bit
      int64 sign  # that again, if the other bits are a magnitude
      int64 limit  # all magnitudes above this are equal: those of NaN, or of true
      int64 flips  # the bits to invert last

  # Each part of each row gives its own first k. They stay in the row's order, for a stable sort.
  ctypedef struct TopkWork:
      TopkOrder order
      const char* x
      int64 size, rows, count, k, parts, rows_per_task
      int64 room  # the candidates that a worker has before it keeps only k of them
      int64* candidates
      int64* places
      char* chosen

  cdef inline topk_word topk_key(topk_word bits, TopkOrder order) noexcept nogil:
      cdef topk_word top = order.top, sign = order.sign, limit = order.limit
      cdef topk_word magnitude = bits & ~sign, negated = -<uint64>magnitude, beyond = limit + 1
      cdef topk_word key = negated if magnitude != bits else magnitude
      key = beyond if <topk_word>(magnitude ^ top) > <topk_word>(limit ^ top) else key
      return key ^ <topk_word>order.flips

  cdef inline int64 topk_count_above(const topk_word* keys, int64 held, topk_word bound) noexcept nogil:
      cdef int64 i, start = 0, total = 0
      cdef uint32 found
      while start < held:  # Narrow counters fill a vector better.
          found = 0
          for i in range(start, min(held, start + 0x40000000)):
              found += keys[i] > bound
          total += found
          start += 0x40000000
      return total

  cdef topk_word topk_keep(topk_word* keys, int64* places, int64 held, int64 k) noexcept nogil:
      """Keeps the first k candidates, and gives the last one's key. Bisection has no bad case."""
      cdef topk_word low = keys[0], high = keys[0], middle, key
      cdef int64 i, above = 0, found, ties, kept = 0
      for i in range(held):
          low, high = min(low, keys[i]), max(high, keys[i])
      while low < high and above < k:
          middle = <topk_word>(<uint64>low + ((<uint64>high - <uint64>low) >> 1))
          found = topk_count_above(keys, held, middle)
          if found > k:
              low = middle + 1
          else:
              high, above = middle, found
      ties = k - above
      for i in range(held):
          key = keys[i]
          keys[kept], places[kept] = key, places[i]
          ties -= key == high
          kept += (key > high) | ((key == high) & (ties >= 0))
      low = keys[0]
      for i in range(k):
          low = min(low, keys[i])
      return low

  cdef void topk_choose(
      const topk_word* row, int64 start, int64 end, TopkWork* work, int worker, int64 part
  ) noexcept nogil:
      cdef TopkOrder order = work.order
      cdef int64 i, k = work.k, room = work.room, held = min(room, end - start)
      cdef int64* places = work.candidates + 2 * worker * (room + TOPK_BLOCK)
      cdef topk_word* keys = <topk_word*>(places + room + TOPK_BLOCK)
      cdef topk_word least, key, found
      for i in range(held):
          keys[i] = topk_key[topk_word](row[start + i], order)
      for i in range(held):
          places[i] = start + i
      start += held
      least, held = topk_keep(keys, places, held, k), k
      while start < end:
          found = end - start < TOPK_BLOCK
          if not found:
              for i in range(TOPK_BLOCK):
                  found |= topk_key[topk_word](row[start + i], order) > least
          if found:
              for i in range(start, min(start + TOPK_BLOCK, end)):
                  key = topk_key[topk_word](row[i], order)
                  keys[held], places[held] = key, i
                  held += key > least
              if held >= room:
                  least, held = topk_keep(keys, places, held, k), k
          start += TOPK_BLOCK
      if held > k:
          topk_keep(keys, places, held, k)
      for i in range(k):
          work.places[part * k + i] = places[i]
          (<topk_word*>work.chosen)[part * k + i] = row[places[i]]

  cdef void topk_task(void* context, int64 task, int worker) noexcept nogil:
      cdef TopkWork* work = <TopkWork*>context
      cdef int64 number, first = task // work.parts * work.rows_per_task, part = task % work.parts
      cdef int64 start = work.count * part // work.parts, end = work.count * (part + 1) // work.parts
      cdef const char* row
      for number in range(first, min(first + work.rows_per_task, work.rows)):
          row = work.x + number * work.count * work.size
          if work.size == 1:
              topk_choose[int8](<const int8*>row, start, end, work, worker, number * work.parts + part)
          elif work.size == 2:
              topk_choose[int16](<const int16*>row, start, end, work, worker, number * work.parts + part)
          elif work.size == 4:
              topk_choose[int32](<const int32*>row, start, end, work, worker, number * work.parts + part)
          else:
              topk_choose[int64](<const int64*>row, start, end, work, worker, number * work.parts + part)

  cdef TopkOrder topk_order(int dtype, int64 size, bint largest) noexcept nogil:
      cdef int64 top = <int64>(<uint64>1 << (8 * size - 1)), infinity = 0, flips = largest - 1
      if dtype in (OG_DTYPE_float16, OG_DTYPE_bfloat16, OG_DTYPE_float32, OG_DTYPE_float64):
          infinity = (
              0x7C00 if dtype == OG_DTYPE_float16
              else 0x7F80 if dtype == OG_DTYPE_bfloat16
              else 0x7F800000 if dtype == OG_DTYPE_float32
              else 0x7FF0000000000000LL
          )
          return TopkOrder(top, top, infinity, flips)
      if dtype in (OG_DTYPE_uint8, OG_DTYPE_uint16, OG_DTYPE_uint32, OG_DTYPE_uint64):
          flips ^= top
      return TopkOrder(top, 0, 0 if dtype == OG_DTYPE_bool else -1, flips)

  cdef inline int64 topk_parts(int64 rows, int64 count, int64 k, int threads) noexcept nogil:
      """Threads share a row only if there are too few rows, and little of each part is kept."""
      return max(1, min(threads, count // (4 * TOPK_TASK + 16 * k))) if rows < threads else 1

  cdef inline int64 topk_room(int64 count, int64 k) noexcept nogil:
      return min(count, 3 * k + 128)

  cdef inline int64 topk_lines(int64 size) noexcept nogil:
      return (size + 63) // 64 * 64

  cdef int64 topk_workspace(
      int dtype, int64 size, int64 rows, int64 count, int64 k, int threads
  ) noexcept nogil:
      """The places and their values, twice if rows have parts; then the room of either stage."""
      cdef int64 parts = topk_parts(rows, count, k, threads), total = rows * parts * k
      cdef int64 choosing = 16 * threads * (topk_room(count, k) + TOPK_BLOCK)
      if k == count:
          return sort_workspace(dtype, rows, count, threads)
      return (topk_lines(8 * total) + topk_lines(size * total)) * min(parts, 2) + max(
          choosing, sort_workspace(dtype, rows, parts * k, threads)
      )
workspace: topk_workspace(T, sizeof(x[0]), rows, count, k, threads)
kernel: |
  cdef TopkWork work
  cdef int64 i, row, size = sizeof(x[0]), parts = topk_parts(rows, count, k, threads)
  cdef int64 width = parts * k, span = topk_lines(8 * rows * width) + topk_lines(size * rows * width)
  cdef int64* order = <int64*>(workspace + span) if parts > 1 else indices
  cdef void* ordered = <void*>(workspace + span + topk_lines(8 * rows * width)) if parts > 1 else <void*>values
  if rows == 0 or k == 0:
      return
  if k == count:
      sort_rows(team, T, x, rows, count, largest, values, indices, workspace)
      return
  work.order, work.x, work.size = topk_order(T, size, largest), <const char*>x, size
  work.rows, work.count, work.k, work.parts = rows, count, k, parts
  work.rows_per_task, work.room = max(1, TOPK_TASK // (count + TOPK_ROW)), topk_room(count, k)
  work.places, work.chosen = <int64*>workspace, workspace + topk_lines(8 * rows * width)
  work.candidates = <int64*>(workspace + span * min(parts, 2))
  if parallel(team, ((rows - 1) // work.rows_per_task + 1) * parts, topk_task, &work):
      return
  sort_rows(team, T, work.chosen, rows, width, largest, ordered, order, work.candidates)
  if cancelled(team, 0):
      return
  for row in range(rows):
      for i in range(k):
          indices[row * k + i] = work.places[row * width + order[row * width + i]]
      if parts > 1:
          for i in range(k):
              values[row * k + i] = x[row * count + indices[row * k + i]]
backward: |
  for j in range(k):
      grad_x[..., indices[..., j]] = grad_values[..., j]
test:
  reference: |
    if largest:
        backwards = np.argsort(np.flip(x, axis), axis, kind="stable")
        indices = x.shape[axis] - 1 - np.flip(backwards, axis)
    else:
        indices = np.argsort(x, axis, kind="stable")
    indices = np.take(indices, np.arange(k), axis)
    values = np.take_along_axis(x, indices, axis)
  domain: {k: [0, 20]}
  cases:
    - topk(float32(np.sin(np.arange(5000))), 3000)
    - topk(int16(np.arange(9000).reshape(3000, 3) % 700), 100, axis=0, largest=False)
    - topk(float64(np.arange(300000) % 70000), 9)
    - topk(bfloat16(np.arange(4000)), 5)
  peers:
    numpy: |
      if x.ndim == 0 or k == 0 or x.dtype.kind != "f":
          raise NotImplementedError
      keys = np.moveaxis(-x if largest else x, axis, -1)
      places = np.argpartition(keys, k - 1)[..., :k]
      places = np.take_along_axis(places, np.argsort(np.take_along_axis(keys, places, -1)), -1)
      indices = np.moveaxis(places, -1, axis)
      values = np.take_along_axis(x, indices, axis)
    torch: torch.topk(x, k, axis, largest, out=out)
    jax: |
      if not largest:
          raise NotImplementedError
      values, indices = (jnp.moveaxis(own, -1, axis) for own in jax.lax.top_k(jnp.moveaxis(x, axis, -1), k))
  examples:
    - topk(float32([4, nan, 4, inf, 4]), 4) == (float32([nan, inf, 4, 4]), int64([1, 3, 0, 2]))
    - topk(float16([nan, 0.0, 1, -0.0]), 2, largest=False) == (float16([0.0, -0.0]), int64([1, 3]))
    - topk(uint8([[200, 1], [7, 3], [255, 2]]), 2, 0) == (uint8([[255, 3], [200, 2]]), int64([[2, 1], [0, 2]]))
    - raises(ValueError, topk(float32([1, 2]), 3))
