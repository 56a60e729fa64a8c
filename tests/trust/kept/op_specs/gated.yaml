doc: |
  One half of `x` times the other, with the peak of each block.

  It uses the keys that shape a signature.
archs: [cpu, ascend, boards]
inputs:
  x: T[..., n]
  scale: float32[1] = None
attrs:
  axis: int = -1
  length: int = 2
  mode: enum(rint, floor, ceil, round, trunc) = None
  dtype: D = None
  sign: enum(keep, "turn-over") = keep
outputs: {y: D, peak: R}
dtypes:
  T:
    default: [float16, float32]
    ascend: [float16]
    ascend950, dav_2201: [float32]
  D: [int8, float16]
  R: float32 if is_float(T) else int64
combinations:
  - {T: floats, D: int8}
  - {T: float16}
promote:
  {default: same, cpu: numpy, ascend910: by_kind_and_rank, ascend910b: by_kind, ascend950: to_float}
compute: {T: float32}
axis: axis
block: length
split: {x: [gate, up]}
aliases:
  mode: {rint: [0, nearest]}
  dtype: {int8: 2}
defaults:
  mode: trunc if D == int8 else rint
  dtype: float16 if T == float16 else int8
dynamic: [mode]
require:
  - check: x is not None
    error: x is missing
  - check: n <= 8 and count() > 0
    error: "{x.shape} is too long or empty; T may be {accepted(T)}"
    status: 561103
  - check: sign == keep or (scale is None and D == int8)
    error: "{sign} is for int8, without a scale"
body: |
  product = gate * up * (1 if scale is None else scale)
  y = cast(product if sign == keep else -product, D, round=mode)
  peak = reduce_max(product)
special:
  - when: arch in boards and T == float16
    dtypes: {D: float16}
    outputs: {peak: float64}
    body: |
      y = n
      peak = reduce_min(up)
test:
  reference: |
    gate, up = np.split(x, 2, axis)
    product = gate * up * (1 if scale is None else scale[0])
    y = round_to(product if sign == "keep" else -product, D, mode)
    peak = np.maximum.reduceat(product, range(0, product.shape[axis], length), axis)
  domain: {x: [-10, 10], length: [1, 4]}
  tolerance:
    - {when: D == float16, ulp: 1, outputs: [y]}
    - {ulp: 1, scale: np.abs(x).max(), plus: 1e-9, outputs: peak}
  cases: ["gated(float32([1.5, 2, 3, 4]), mode='ceil')"]
  peers:
    numpy: y, peak = np.split(x, 2, axis)
    torch: y, peak = torch.chunk(x, 2, axis)
    jax: y, peak = jnp.split(x, 2, axis)
  examples:
    - gated(float32([1.5, 2, 3, 1, 4, 5])) == (int8([1, 8, 15]), float32([8, 15]))
    - gated(float16([1.5, 3]), float32([2])) == (float16([9]), float32([9]))
    - gated(float16([1.5, 1]), mode="nearest", dtype=2).y == int8([2])
    - gated(float32([2.5, 1]), mode=0, sign="turn-over").y == int8([-2])
    - gated(float32([2.5, 1]), mode="round").y == int8([3])
    - gated(float32([[1, 2], [3, 4]]), axis=0, length=1).y == int8([[3, 8]])
    - gated(float16([1, 3]), dtype=int8, arch="board") == (float16([2]), float64([3]))
    - gated(int8([2, 3]), arch="ascend950").y == int8([6])
    - raises(TypeError, gated(None))
    - raises(TypeError, gated(float32([1, 2]), dtype=float16))
    - raises(TypeError, gated(float32([1, 2]), arch="ascend910"))
    - raises(ValueError, gated(np.ones(10, float32)))
