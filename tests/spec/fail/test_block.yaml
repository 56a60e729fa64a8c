inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: |
    y = x
    y = é $ 1
#! 11: invalid syntax
  examples:
    - f(1
#! 8: never closed
  cases:
    - f(01)
#! 9: leading zero
  peers:
    torch: y = ?
#! 16: invalid syntax
  domain:
    z: [0, 1]
#! 5: is not an input, a size or a numeric attr
    x: [1, 0]
#! 8: this domain is empty
  tolerance:
    - ulp: -1
#! 12: not negative
      outputs: [z]
#! 17: is not an output
      when: U == float16
#! 13: unknown name 'U'
      scale: abs(x
#! 17: never closed
    - 4
#! 7: a tolerance is a mapping | {ulp: 4}
