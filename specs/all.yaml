doc: |
  Whether every element of `x` is non-zero over `axis`, or over all of it.

  NaN and inf are true, and both zeros are false. An empty row gives true.
archs: [cpu]
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: bool}
promote: by_kind
dtypes:
  T: [bool, ints, floats]
axis: axis
body: y = reduce_all(x)
test:
  reference: y = (x == 0).sum(axis, keepdims=keepdims) == 0
  cases:  # one zero decides
    - all(1 - np.eye(70, 67, dtype=float32), axis=1)
    - all(1 - np.eye(67, 70, dtype=int8), axis=0)
    - all(np.arange(140003) != 140002)
  peers:
    numpy: np.all(x, axis, out=out, keepdims=keepdims)
    torch: torch.all(x, axis, keepdims, out=out)
    jax: jnp.all(x, axis, keepdims=keepdims)
  examples:
    - all(int32([[1, 0], [-1, 256]]), axis=1) == [False, True]
    - all(float32([[nan], [-0.0], [1e-45]]), axis=1) == [True, False, True]
    - all(float32([[]]), axis=1) == [True]
