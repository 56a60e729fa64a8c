inputs: {x: T}
outputs: {y: T}
body: y = x
#! 6: a no-break space
test:
  reference: y = x
  examples: [True]
