inputs: {x: T, z: float}
#! 19: the dtype 'float' is ambiguous | write float32 or float64
attrs: {eps: float}
outputs: {y: U}
#! 14: unknown dtype 'U' | list its dtypes under
dtypes: {T: [i8, np.float, f32]}
#! 14: 'i8' is ambiguous | int8 or int64
#! 18: 'np.float' is ambiguous
require:
  - {check: T != fp8, error: no}
#! 18: 'fp8' is ambiguous
  - {check: T != torch.flaot16, error: no}
#! 18: unknown dtype 'torch.flaot16' | 'float16'
body: y = x
test:
  reference: y = x
  examples: [True]
