inputs: {x: T}
outputs: {y: T}
dtypes: {T: [int32, float32]}
require:
  - {check: x.ndim == 2 and x.size * x.size == 10201 * 49, error: x must be a table of 707}
body: y = x
special:
  - when: x.shape[0] * x.shape[0] == 10201
    body: y = x
test:
  reference: y = x
  examples:
    - raises(ValueError, picky(int32([1])))
