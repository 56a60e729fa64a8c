inputs: {x: float32}
attrs: {k: int}
outputs: {y: int8, z: int8}
body: y = x
#! 7: the output 'z' is never assigned | z = ...
special:
  - when: k == 0
    body: |
      y = 200
#! 7: int8 cannot hold 200
      z = x, x
#! 7: expected a number, got 2 values
      later = y
