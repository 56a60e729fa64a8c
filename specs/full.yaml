doc: |
  An array of this shape with `value` in every element.

  A float dtype rounds `value` once, and keeps NaN, inf and signed zeros. An integer dtype truncates
  it, and bool asks whether it is non-zero. A value outside the dtype's range is refused, as are NaN
  and inf for integers. A size of 0 gives an empty result, and the shape `()` a 0-d one.
archs: [cpu]
attrs: {shape: shape, value: number, dtype: T = float32}
outputs:
  y: T[*shape]
dtypes: {T: [bool, ints, floats]}
require:
  - check: T == bool or fits(value, T) or (is_float(T) and is_float(value) and not isfinite(value))
    error: value is {value}, which {T} cannot hold
body: y = value
test:
  reference: y = np.broadcast_to(np.array(value != 0 if T == bool else value, object), shape)
  peers:
    numpy: |
      if out is None:
          y = np.full(shape, value, dtype)
      else:
          out.fill(value)
          y = out
    torch: torch.full(shape, value, dtype=dtype, out=out)
    jax: jnp.full(shape, value, dtype)
  examples:
    - full((2, 1), -0.0) == float32([[-0.0], [-0.0]])
    - full(2, 2**64 - 1, uint64) == uint64([2**64 - 1, 2**64 - 1])
    - full((), -2.9, int8) == int8(-2)
    - full(1, 0.0, uint8) == uint8([0])
    - full(1, 1 + 2**-8 + 2**-40, bfloat16) == bfloat16([1.0078125])
    - full(1, -inf, float16) == float16([-inf])
    - full((0, 3), 1).shape == (0, 3)
    - raises(ValueError, full(1, 256, uint8))
    - raises(ValueError, full(1, nan, int32))
    - raises(ValueError, full(1, 1e5, float16))
    - raises(ValueError, full((2, -1), 0))
