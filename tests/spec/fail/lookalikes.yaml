doc: Prose may hold “anything”, really.
inputs: {x: T}
attrs:
  mode: enum(“a”, b)
#! 14: a curly quote (U+201C) | straight quote
  eps: float = 1
#! 13: a no-break space (U+00A0)
  low: float = −1
#! 16: a typographic dash
outputs: {y: T}
dtypes: {T: [float16, float32]}
require:
  - check: arch == ‘cpu’
#! 20: a curly quote
    error: the “arch” is wrong
  - check: x.ndim > 1
#! 18: a no-break space
    error: no
body: y = x
test:
  reference: y = x
  examples: [True]
