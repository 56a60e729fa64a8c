inputs: {x: T}
outputs:
  y: T[at_most(4), 2]
#! 8: the single size
out: size
#! 6: only for ops without inputs
special:
  - when: x.size == 0
#! 5: changes nothing
  - when: x.size == 1
    body: y = x
#! 5: no bodies in special cases
    dtypes: {T: int8}
#! 17: is not accepted here
    outputs: {z: T}
#! 15: is not an output
kernel: pass
#! 1: `body` or `kernel`, not both
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
