require:
  - error: no
    check: 'arch != ''ascend950'' and one'
#! 39: unknown name 'one'
  - error: no
    check: "arch != \"ascend950\" and\x20\
      x.ndim > \u0031 and two"
#! 27: unknown name 'two'
  - error: no
    check: >-  # a comment
      x.ndim > 0
      and three
#! 11: unknown name 'three'

        and four
#! 13: unknown name 'four'
  - error: no
    check: &anchored x.ndim > 0
       and five
#! 12: unknown name 'five'
  - error: no
    check: |2

        x.ndim > 0
      and six
#! 11: unknown name 'six'
  - error: no
    check: >
      x.ndim > 0  # why
#! 19: would swallow the next | with |
      and x.ndim < 9
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
