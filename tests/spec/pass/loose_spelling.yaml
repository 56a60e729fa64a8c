Inputs: {y1: T, include: Torch.BFloat16, größe: T = null}
ATTRS:
  on: Bool = yes
  no: bool = false
  eps: FLOAT = 1e-5
  low: float = -.inf
  exact: number = 9007199254740993
  axes: axes = 0
  size: shape = [2, 0x10]
  rounding: Enum(none, half, float32) = none
  dtype: D = FP32
outputs: {yes: DT_FLOAT}
dtypes:
  T: &usual [FP32, half, BF16, torch.float64, f32]
  D: *usual
  R: torch.float64 if dtype == "fp64" else np.float16
promote: By-Kind
axis: ALL
require:
  - Check: on == true and größe is null and arch in ("CPU", "ascend")
    Error: no
  - check: T in [floats, i32] and rounding != half and T != half and T != float32
    error: 1e-5
body: yes = y1
test: {reference: yes = y1, examples: [True]}
