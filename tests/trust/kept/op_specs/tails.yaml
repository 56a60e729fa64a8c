doc: The normal distribution's mass beyond each whole number of a range.
attrs: {first: int = None, last: int = None}
takes_over: {last: first}
defaults: {first: 0}
outputs:
  y: float64[last - first + 1]
body: y = normal_tail(float64(first + index()))
test:
  reference: y = erfc(np.abs(np.arange(first, last + 1, dtype=np.longdouble)) / np.sqrt(2)) / 2
  tolerance: {ulp: 1024}
  cases: ["tails(3)", "tails(-2, 5)"]
  examples:
    - tails(0) == float64([0.5])
    - tails(last=1) == float64([0.5, 0.15865525393145705])
    - raises(TypeError, tails())
