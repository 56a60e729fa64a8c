doc: |
  What is left of `x` after floor division by `other`, as Python's `%`.

  The result has the sign of `other`, even when it is zero. It is NaN where either side is NaN, `x`
  is infinite or `other` is a float zero; an integer zero divisor gives 0. An infinite `other` gives
  `x` if their signs agree, and itself if not. Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: by_kind
dtypes:
  T:
    cpu: [ints, floats]
    ascend910, ascend310p, ascend910b, ascend950: [int32, int64, native_halves, float32, float64]
max_rank: {ascend: 8}
body: y = x % other
test:
  reference: |
    y = np.remainder(x, other)
    if is_float(T):
        rest = np.fmod(x, other)
        y = np.where(np.sign(rest) == -np.sign(other), exact_fma(rest, 1, other), y)
        y = y if is_exact else rounded(y, float64 if T == float64 else float32)
  peers:
    numpy: np.remainder(x, other, out=out)
    torch: torch.remainder(x, other, out=out)
    jax: jnp.remainder(x, other)
  examples:
    - remainder(int32([7, -7, 7, 7]), int32([3, 3, -3, 0])) == int32([1, 2, -2, 0])
    - remainder(float32([5.5, 4, 1, inf]), float32([2, -2, 0, 2])) == float32([1.5, -0.0, nan, nan])
    - remainder(float32([1, -1]), inf) == float32([1, inf])
    - remainder(float64([2.0**100]), 3) == float64([1])
    - remainder(int64([-2**63]), -1) == int64([0])
