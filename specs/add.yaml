doc: |
  `x + alpha * other`, element by element.

  Floats round once, as a fused multiply-add does. 16-bit floats do that in float32 and round again
  at the store, which can matter only with a Python float or an `alpha` other than 1 or -1.
  NaN, inf and signed zeros follow IEEE 754: inf + -inf is NaN, and -0 + -0 is -0.
  Integers wrap, and bools give `or`. Empty input gives an empty result.
inputs: {x: T, other: T}
attrs: {alpha: number = 1}
outputs: {y: T}
grad: [x, other]
promote: by_kind
dtypes:
  T:
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, native_halves, float32, float64]
max_rank: {ascend: 8}
require:
  - check: is_float(T) or (is_integer(alpha) and fits(alpha, T))
    error: alpha must be an integer that {T} can hold, got {alpha}
body: y = fma(alpha, other, x) if is_float(T) else x + alpha * other
special:
  - when: T == bool
    body: y = x or (other and alpha != 0)
  - when: alpha == 1
    body: y = x + other
test:
  reference: |
    if is_exact:
        y = exact_fma(other, alpha, x)
    elif is_float(T):
        C = float64 if T == float64 else float32
        y = rounded(exact_fma(other, rounded(alpha, C), x), C)
    else:
        y = exact(x) + exact(other) * alpha
        y = y > 0 if T == bool else y
  domain: {alpha: [-1e30, 1e30]}
  peers:
    numpy: np.add(x, other if alpha == 1 else T.type(alpha) * np.asarray(other, T), out=out)
    torch: torch.add(x, other, alpha=alpha, out=out)
    jax: jnp.add(x, other if alpha == 1 else alpha * other)
  examples:
    - add(float32([1, 2]), float32([10, 20]), alpha=0.5) == float32([6, 12])
    - add(int8([127, -1]), 1) == int8([-128, 0])
    - add(float32([inf, -0.0, -0.0]), float32([-inf, -0.0, 0])) == float32([nan, -0.0, 0])
    - add(float32([-16785408]), float32([4097]), alpha=4097) == float32([1])
    - add(bool([True, True, False]), bool([True, False, False])) == bool([True, True, False])
    - raises(ValueError, add(int32([1]), int32([1]), alpha=0.5))
    - raises(ValueError, add(int8([1]), int8([1]), alpha=128))
