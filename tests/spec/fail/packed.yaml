inputs: {x: float32, codes: uint8}
packed: [codes, x]
#! 17: 'x' is not a uint8 input
outputs: {y: float32}
body: y = x + codes
test: {reference: y = x, examples: [True]}
