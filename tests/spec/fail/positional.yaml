inputs: {x: float32, weight: float32 = None}
attrs: {groups: int, eps: float = 1}
order: [x, group, weight, x]
#! 1: must list every argument, and lacks groups, eps
#! 12: 'group' is not an input or an attr | did you mean 'groups'?
#! 27: 'x' is repeated
outputs: {y: float32}
body: y = x
test: {reference: y = x, examples: [True]}
