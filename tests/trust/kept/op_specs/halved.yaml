inputs: {x: float32}
outputs: {y: float32}
body: y = x / 2
test:
  reference: y = x / 2
  conform_tolerance: {ulp: 1}
  examples:
    - halved(float32([3])) == float32([1.5])
