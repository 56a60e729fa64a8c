doc: |
  A gated block quantiser: "quotes", \backslashes and {braces} stay as they are.
archs: [cpu, ascend]
inputs:
  x: T[..., n]
  scale: float32[1] = None
attrs:
  axis: int = -1
  length: int = 32
  mode: enum(rint, "half-up", none) = None
  dtype: D = None
  shift: number = 0
outputs:
  y: D
  peak: R[*x.shape[:-1], ceil(n / 2 / length)]
dtypes:
  T:
    default: [floats]
    ascend: [float16]
    ascend950, dav_2201: [float16, bfloat16]
  D: [int8, float16]
  R: float64 if T == float64 and scale is None and is_integer(shift) else float32
combinations:
  - {T: floats, D: int8}
  - {T: float16}
promote: {default: same, cpu: by_kind}
compute: {T: R}
axis: axis
block: length
split: {x: [gate, up]}
aliases:
  mode: {rint: [0, nearest, "1"]}
  dtype: {int8: 2}
defaults:
  mode: rint if D == int8 else none
  dtype: float16 if T == float16 else int8
dynamic: [mode]
require:
  - check: x is not None
    error: x is missing
  - check: count() > 0
    error: "{x.shape}: no #elements"
    status: 561103
define:
  silu(v): v / (1 + exp(-v))
cython: |
  cdef float64 twice(float64 a) noexcept nogil:
      return 2 * a
body: |
  y = silu(gate) * up
  peak = reduce_max(up)
special:
  - when: out is not None and arch in ascend
    dtypes: {D: "out[0].dtype"}
    outputs: {peak: "float32[]"}
test:
  reference: y, peak = model(x)
  examples: every_key(float32([0, 0])) == (int8([0]), float32([0]))
  domain: {x: [-1e3, 1000], length: [1, 64]}
  tolerance:
    - {when: T == float16, ulp: 0.5, outputs: [y]}
    - {ulp: 2, scale: abs(x), plus: 1e-9}
  cases: ["every_key(float32([1, 2]), length=1)"]
  peers: {numpy: "y, peak = model(x)"}
