inputs: {x: T, n: int8, w: T = None}
attrs: {k: int = 1, mode: "enum(a, b) = a", over: axes = 0}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
special:
  - {when: T == float16, body: y = 1}
  - {when: T == float16 and k > 5, body: y = 2}
#! 12: can never match | earlier cases
  - {when: k > 1 and k < 2, body: y = 3}
#! 12: can never match | contradicts itself
  - {when: k <= 1, body: y = 4}
  - {when: k == 0, body: y = 5}
#! 12: can never match | earlier cases
  - {when: x.size < 0, body: y = 6}
#! 12: can never match | contradicts itself
  - {when: bits(T) == 16, body: y = 7}
#! 12: can never match | an earlier case takes them all
  - {when: k == 2, body: y = 8}
