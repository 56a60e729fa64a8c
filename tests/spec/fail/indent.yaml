test:
    reference: y = x
  examples: [True]
#! 3: indent matches nothing
