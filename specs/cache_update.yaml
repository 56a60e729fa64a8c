doc: |
  Write each of `rows` into its slot of `cache`, in place, and return `cache`.

  A row with a negative slot is skipped, and of rows with the same slot the last wins. A slot past the
  end raises an IndexError, and nothing is written. Other rows of the cache are not touched. NaN, inf
  and the sign of a zero are copied, and empty `rows` change nothing.
archs: [cpu]
inputs:
  cache: T[s, d]
  rows: T[t, d]
  slots: I[t]
updates: [cache]
dtypes:
  T: [floats]
  I: [int32, int64]
body: |
  for i in range(t):
      if slots[i] >= 0:
          cache[slots[i], j] = rows[i, j]
test:
  reference: |
    last_for = {slot: row for row, slot in enumerate(slots.tolist()) if slot >= 0}
    cache[list(last_for)] = rows[list(last_for.values())]
  domain: {slots: [-inf, s - 1]}
  peers:
    numpy: |
      kept = slots >= 0
      if kept.all():
          cache[slots] = rows
      else:
          cache[slots[kept]] = rows[kept]
    torch: |
      kept = slots >= 0
      cache = cache.index_copy_(0, slots[kept].long(), rows[kept])
    jax: cache = cache.at[jnp.where(slots < 0, len(cache), slots)].set(rows, mode="drop")
  examples:
    - cache_update(float32([[0], [0], [0]]), float32([[5], [6], [7], [8]]), int64([2, 0, 2, 2])) == float32([[6], [0], [8]])
    - cache_update(float16([[1, 2], [3, 4]]), float16([[9, 9], [nan, -0.0]]), int32([-1, 0])) == float16([[nan, -0.0], [3, 4]])
    - raises(IndexError, cache_update(float32([[1], [2]]), float32([[5], [6]]), int64([0, 2])))
