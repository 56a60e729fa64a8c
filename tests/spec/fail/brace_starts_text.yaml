require:
  - check: x.ndim > 0
    error: {x.ndim} is too low
#! 12: the { that starts this value | in quotes
