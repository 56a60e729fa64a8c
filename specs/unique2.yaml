doc: |
  The distinct values of `x` in ascending order, with where each element went and how many did.

  `values[inverse]` rebuilds `x`. The two zeros are one value, given as +0. Each NaN is a value of
  its own, at the end and in input order, unless `equal_nan` merges them. What was not asked for
  is empty on `cpu`, and a placeholder on Ascend archs. With `sorted=False` the order is
  repeatable, but not specified. inf is a value like any other, and an empty `x` has no values.
inputs: {x: T}
attrs:
  sorted: bool = True
  return_inverse: bool = False
  return_counts: bool = False
  equal_nan: bool = False
outputs:
  values: T[at_most(x.size)]
  inverse: int64[*(x.shape if return_inverse else [0])]
  counts: int64[at_most(x.size) if return_counts else 0]
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, ints, native_halves, float32, float64]
require:
  - check: arch not in ascend or x.ndim <= 8
    error: x has rank {x.ndim}; accepted are 0 to 8
special:
  - when: arch in ascend and x.size == 0 and T == float16
    outputs: {values: "float32[0]", inverse: "int64[0]", counts: "int64[0]"}
  - when: arch in ascend and x.size == 0
    outputs: {inverse: "int64[0]", counts: "int64[0]"}
  - when: arch in ascend and return_counts
    outputs: {inverse: "int64[*x.shape]"}
  - when: arch in ascend
    outputs: {inverse: "int64[*(x.shape if return_inverse else [1])]", counts: "int64[1]"}
workspace: distinct_workspace(T, count, inverse_size == count, threads)
kernel: |
  cdef bint wants_inverse = inverse_size == count and (return_inverse or return_counts)
  if inverse_size > 0:
      inverse[0] = 0
  if counts_size > 0:
      counts[0] = 0
  values_size = distinct(
      team, T, x, count, equal_nan, values,
      inverse if wants_inverse else NULL, counts if return_counts else NULL, workspace,
  )
  if return_counts:
      counts_size = values_size
test:
  reference: |
    flat = x.ravel()
    is_nan = flat != flat
    numbers = np.array(builtins.sorted(set(flat[~is_nan].tolist())), dtype=flat.dtype)
    numbers[numbers == 0] = 0
    inverse = np.searchsorted(numbers, flat)
    inverse[is_nan] = len(numbers) + (0 if equal_nan else np.arange(is_nan.sum()))
    values = np.concatenate([numbers, flat[is_nan][: 1 if equal_nan else None]])
    counts = np.bincount(inverse, minlength=len(values))
    inverse = inverse.reshape(x.shape)
    unasked = np.zeros(0 if arch == "cpu" or x.size == 0 else 1, np.int64)
    if arch != "cpu" and x.size == 0:
        inverse = unasked
    if not (return_inverse or (return_counts and arch != "cpu")):
        inverse = unasked
    if not return_counts:
        counts = unasked
  canonical: |
    if not sorted and x.size:
        has_inverse = return_inverse or (return_counts and arch != "cpu")
        first_seen = np.zeros(len(values))
        if has_inverse:
            used, first_seen = np.unique(inverse, return_index=True)
            assert np.array_equal(used, range(len(values))), "inverse must point at each value"
        order = np.lexsort((first_seen, values))
        values = values[order]
        inverse = np.argsort(order)[inverse] if has_inverse else inverse
        counts = counts[order] if return_counts else counts
  peers:
    # JAX has none: under jit its result is padded to a size given in advance.
    numpy: |
      found = np.unique(x, False, return_inverse, return_counts, equal_nan=equal_nan)
      values = found[0] if return_inverse or return_counts else found
      inverse = found[1] if return_inverse else np.empty(0, np.int64)
      counts = found[-1] if return_counts else np.empty(0, np.int64)
    torch: |
      if equal_nan and x.is_floating_point():
          raise NotImplementedError("torch never merges NaNs")
      values, inverse, counts = torch._unique2(x, sorted, return_inverse, return_counts)
  examples:
    - unique2(int32([7, 2, 7]), True, True, True) == (int32([2, 7]), int64([1, 0, 1]), int64([1, 2]))
    - unique2(float32([nan, -0.0, nan, 0])) == (float32([0, nan, nan]), int64([]), int64([]))
    - unique2(bfloat16([3, nan, 1, nan]), equal_nan=True) == (bfloat16([1, 3, nan]), int64([]), int64([]))
    - unique2(int8([5, 5]), arch="ascend910") == (int8([5]), int64([0]), int64([0]))
