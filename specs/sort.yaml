doc: |
  The elements of `x` in order along `axis`, and the index that each came from.

  The sort is stable in both directions. NaN is the largest value, above inf. The two zeros are
  equal, so they keep their order and their signs. An empty `x` gives empty results.
inputs: {x: T}
attrs:
  axis: int = -1
  descending: bool = False
outputs: {values: T, indices: int64}
grad: [x]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, float16, bfloat16, float32]
    ascend950: [bool, ints, native_halves, float32]
axis: axis
rows: independent
workspace: sort_workspace(T, rows, count, threads)
kernel: sort_rows(team, T, x, rows, count, descending, values, indices, workspace)
backward: |
  for j in range(count()):
      grad_x[..., indices[..., j]] = grad_values[..., j]
test:
  reference: |
    if descending:
        backwards = np.argsort(np.flip(x, axis), axis, kind="stable")
        indices = x.shape[axis] - 1 - np.flip(backwards, axis)
    else:
        indices = np.argsort(x, axis, kind="stable")
    values = np.take_along_axis(x, indices, axis)
  peers:
    numpy: |
      shape, x = x.shape, np.atleast_1d(x)
      if descending:
          indices = x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)
      else:
          indices = np.argsort(x, axis, stable=True)
      values, indices = np.take_along_axis(x, indices, axis).reshape(shape), indices.reshape(shape)
    torch: torch.sort(x, stable=True, dim=axis, descending=descending, out=out)
    jax: |
      indices = jnp.argsort(x, axis, stable=True, descending=descending)
      values = jnp.take_along_axis(x, indices, axis)
  examples:
    - sort(float32([nan, 0.0, inf, -0.0])) == (float32([0.0, -0.0, inf, nan]), int64([1, 3, 2, 0]))
    - sort(int8([1, 3, 1, 3]), descending=True) == (int8([3, 3, 1, 1]), int64([1, 3, 0, 2]))
    - sort(int32([[4, 1], [2, 3]]), axis=0) == (int32([[2, 1], [4, 3]]), int64([[1, 0], [0, 1]]))
