archs: [cpu, ascend950]
inputs: {x: T, z: U, w: V}
outputs: {y: T}
dtypes:
  T: [float32]
  U: {cpu: [float32]}
#! 3: U has no list for ascend950
  V: int64 if is_integer(T) else T
#! 3: V is derived
  W: [float32]
#! 3: no input or attr has the type W
  A: B
#! 6: B is not derived yet
  B: 3
#! 6: expected a dtype
combinations:
  - {T: int8, A: float32}
#! 9: not on the list of T
#! 15: not a dtype variable with a list
promote: {ascend910: same, cpu: same, CPU: numpy}
#! 11: does not have this op
#! 39: is given twice
compute: {W: float32}
#! 11: is not the dtype variable of an input
body: y = x
test:
  reference: y = x
  examples: [True]
