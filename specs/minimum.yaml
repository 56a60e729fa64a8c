doc: |
  The smaller of `x` and `other`, element by element.

  NaN on either side wins, even over -inf, and -0 is below +0. Empty input gives an empty result.
inputs: {x: T, other: T}
outputs: {y: T}
grad: [x, other]
promote: {default: by_kind, ascend950: by_kind_and_rank}
integers: rounded  # rounding keeps their order
bounds: {x: upper, other: upper}
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
require:
  - check: out is None or out.dtype in accepted(T)
    error: out has dtype {out.dtype}; accepted are {accepted(T)}
  - check: arch == cpu or max(x.ndim, other.ndim) <= 8
    error: x has rank {x.ndim} and other has rank {other.ndim}; at most 8 is accepted
body: y = min(x, other)
special:
  - when: T == bool
    body: y = logical_and(x, other)
  # This chip casts to a narrower or differently signed `out` before it compares.
  - when: >
      arch == ascend950 and is_integer(T) and x.dtype == other.dtype
      and out is not None and is_integer(out.dtype)
      and (bits(out.dtype) < bits(T) or is_signed(out.dtype) != is_signed(T))
    dtypes: {T: out.dtype}
test:
  reference: |
    x, other = np.broadcast_arrays(x, other)
    y = np.where((x < other) | (x != x) | ((x == other) & np.signbit(x)), x, other)
  backward:
    formula: y = np.minimum(x, other)
    examples:
      - minimum_backward(float32([4, 4]), float32([1, 2]), float32([1, 1])) == ([2, 0], [2, 4])
  peers:
    numpy: np.minimum(x, other, out=out)
    torch: torch.minimum(x, other, out=out)
    jax: jnp.minimum(x, other)
  examples:
    - minimum(int32([1, 5]), int32([3, 2])) == int32([1, 2])
    - minimum(float32([nan, 0.0, 1]), float32([1, -0.0, nan])) == float32([nan, -0.0, nan])
    - minimum(uint8([10, 200]), int8([-1, 100])) == int16([-1, 100])
    - minimum(int32([200]), int32([100]), out=int8([0]), arch="ascend950") == int8([-56])
    - minimum(uint8([10, 200]), 300) == uint8([10, 200])
    - raises(ValueError, minimum(uint8([10, 200]), -1))
    - raises(ValueError, minimum(uint8([10, 200]), 300, arch="ascend950"))
