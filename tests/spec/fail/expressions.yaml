archs: [cpu]
attrs:
  eps: float
  mode: enum(floor, ceil)
require:
  - error: no
    check: epz > 0
#! 12: unknown name 'epz' | did you mean 'eps'?
  - error: no
    check: isnam(eps)
#! 12: unknown function | 'isnan'
  - error: no
    check: bits(T, T) > 8
#! 12: takes 1 argument, got 2
  - error: no
    check: x.shap == ()
#! 12: unknown attribute | 'shape'
  - error: no
    check: x > 0
#! 12: is an array | not its elements
  - error: no
    check: eps.size > 0
#! 12: only arrays have .size
  - error: no
    check: x.ndim & 1
#! 12: the operator | write `and`
  - error: no
    check: eps is 1
#! 12: can only test for None
  - error: no
    check: eps == None
#! 19: tested with `is`
  - error: no
    check: mode == flor
#! 20: unknown member 'flor' | 'floor'
  - error: no
    check: mode == "up"
#! 20: can never equal | ceil or floor
  - error: no
    check: mode in (floor, "cel")
#! 28: unknown member | 'ceil'
  - error: no
    check: T == int8
#! 17: can never equal | float16 or float32
  - error: no
    check: T in ints
#! 17: can never be in
  - error: no
    check: T == floats
#! 17: can never equal | write `in`
  - error: no
    check: arch == ascend950
#! 20: can never equal | cpu
  - error: no
    check: arch == "gpu"
#! 20: unknown arch
  - error: no
    check: T < float32
#! 12: dtypes have no order | bits()
  - error: no
    check: T == float16 or float32
#! 28: expected a condition
  - error: no
    check: x.shape == 3
#! 23: can never equal
  - error: no
    check: y.ndim > 0
#! 12: is an output
  - error: no
    check: np.isnan(eps)
#! 12: cannot be called
  - error: no
    check: len([v for v in x.shape])
#! 16: cannot be used
  - error: no
    check: eps > 1j
#! 18: cannot be used
  - error: no
    check: max(eps, key=eps)
#! 12: no keyword
  - error: no
    check: x.shape[0.5]
#! 20: expected an integer
  - error: no
    check: T in accepted(eps)
#! 26: not a dtype variable
  - error: no
    check: __import__("os")
#! 12: unknown function
  - error: no
    check: eps) + (1
#! 15: unmatched ')'
  - error: no
    check: max(eps, 1
#! 15: never closed
  - error: no
    check: eps = 1
#! 12: Maybe you meant '=='
  - error: no
    check: len(["é"]) and zzz
#! 27: unknown name 'zzz'
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test:
  reference: y = x
  examples: [True]
