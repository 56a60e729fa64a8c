doc: |
  The product of `x` over `axis`, or over all of it.

  Integers and bools give int64, or uint64 if unsigned, and wrap. Floats are multiplied in float64,
  with one rounding for each element, and nothing overflows or underflows on the way. NaN, or inf
  with a zero, gives NaN. An empty row gives 1.
archs: [cpu]
inputs: {x: T}
attrs:
  axis: axes = None
  keepdims: bool = False
outputs: {y: R}
grad: [x]
promote: by_kind
dtypes:
  T: [bool, ints, floats]
  R: T if is_float(T) else uint64 if is_integer(T) and not is_signed(T) else int64
axis: axis
define: |
  def without_exponent(v):
      return bitcast(bitcast(v, uint64) & 0x800FFFFFFFFFFFFF | 0x3FF0000000000000, float64)

  def product_without_exponent(a, b):
      return without_exponent(a * b)

  # The significands are multiplied alone, and the logarithms tell which power of two they lack.
  def product(v):
      normal = v * 2.0**64 if abs(v) < 1 else v
      digits = reduce(product_without_exponent, without_exponent(normal), 1.0, any_order=True)
      power = clamp(rint(reduce_sum(log2(abs(v)), compensate=False) - log2(abs(digits))), -2000, 2000)
      careful = digits * exp2(floor(power / 2)) * exp2(ceil(power / 2))
      # No partial product is above `growth`, or below the whole over `growth`. One that underflows
      # does no harm if the result is too small for a narrower float anyway.
      quick, growth = reduce_prod(v), reduce_prod(abs(v) if abs(v) > 1 else 1)
      is_safe = abs(quick) / growth >= 2.0**-1021 if T == float64 else growth < 2.0**800
      return quick if usually(is_safe) else careful

  def without_overflow(v):
      return product(v)

  def without_overflow_backward(grad, v):
      factor, is_zero = 1 if v == 0 else v, int64(v == 0)
      return grad * (product(factor) / factor) if reduce_sum(is_zero) == is_zero else 0
body: y = without_overflow(float64(x)) if is_float(T) else reduce_prod(x)
test:
  reference: |
    if is_float(T):
        # Halving one axis at a time, with the exponents apart, leaves no room for an overflow.
        y, power = np.frexp(x.astype(np.longdouble))
        for along in range(x.ndim) if axis is None else axis:
            while y.shape[along] > 1:
                pairs = np.arange(0, y.shape[along], 2)
                y, carry = np.frexp(np.multiply.reduceat(y, pairs, along))
                power = np.add.reduceat(power.astype(np.int64), pairs, along) + carry
        power = np.clip(power.sum(axis, keepdims=keepdims), -5000, 5000)
        y = np.ldexp(y.prod(axis, keepdims=keepdims), power)
    else:
        y = np.multiply.reduce(x.astype(R), axis, keepdims=keepdims)
  tolerance:
    - {when: T == float64, ulp: 1, plus: "np.abs(y) * 2.0**-53 * x.size / y.size"}
    - {when: is_float(T), ulp: 0.501}
  cases:  # long random rows nearly always give zero or inf
    - prod(float32(np.tile([3e38, 1 / 3e38], 5000)))
    - prod(1 + np.cos(np.arange(140003)) / 100)
    - prod(int8(np.tile([3, -1, 5], (4, 400))), axis=1)
  textbook: y = np.prod(x, axis, keepdims=keepdims)
  backward:
    formula: y = np.prod(x, axis, keepdims=keepdims)
    examples:
      - prod_backward(float32(1), float32([2, 0, 3])) == [0, 6, 0]
  peers:
    numpy: np.prod(x, axis, out=out, keepdims=keepdims)
    torch: |
      y = x
      for along in range(x.ndim) if axis is None else axis:
          y = torch.prod(y, along, keepdim=True)
      y = y if keepdims else y.squeeze(tuple(range(x.ndim)) if axis is None else axis)
      y = y if out is None else out.copy_(y)
    jax: jnp.prod(x, axis, keepdims=keepdims)
  examples:
    - prod(float32([[1, 2], [3, -4]]), axis=0) == float32([3, -8])
    - prod(uint8([[200, 100]]), axis=1, keepdims=True) == uint64([[20000]])
    - prod(float64([2.0**1000, 2.0**1000, 2.0**-1074, -3])) == float64(-3 * 2.0**926)
    - prod(float64([2.0**-1000, 1.25 * 2.0**-74, 2.0**1000])) == float64(1.25 * 2.0**-74)
    - prod(float32([[inf, 0], [-0.0, 2], [nan, 0]]), axis=1) == float32([nan, -0.0, nan])
    - prod(float32([])) == float32(1)
