doc: |
  Whether any element of `x` is non-zero over `axis`, or over all of it.

  NaN and inf are true, and both zeros are false. An empty row gives false.
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: bool}
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
axis: axis
body: y = reduce_any(x)
test:
  reference: y = (x != 0).sum(axis, keepdims=keepdims) > 0
  cases:  # random rows are nearly always true
    - any(np.eye(70, 67, dtype=float32), axis=1)
    - any(np.eye(67, 70, dtype=int8), axis=0)
    - any(np.arange(140003) == 140002)
  peers:
    numpy: np.any(x, axis, out=out, keepdims=keepdims)
    torch: torch.any(x, axis, keepdims, out=out)
    jax: jnp.any(x, axis, keepdims=keepdims)
  examples:
    - any(int32([[0, 0], [0, 256]]), axis=1) == [False, True]
    - any(float32([[nan], [-0.0], [1e-45]]), axis=1) == [True, False, True]
    - any(float32([[]]), axis=1) == [False]
