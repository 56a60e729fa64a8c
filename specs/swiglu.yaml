doc: |
  `gate * sigmoid(gate) * up`, where `gate` and `up` are the two halves of the last axis.

  That axis must have an even length, and the result's is half of it. NaN in either half gives NaN,
  and so does zero times inf. A gate of -inf counts as a large negative number, so it gives a zero
  for any finite `up`. A zero has the sign of `gate * up`.
  Integers and bools become float32. Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: {cpu: to_float, ascend: by_kind}
integers: float64
dtypes:
  T:
    cpu: [floats]
    ascend310p, ascend910b, ascend950: [native_halves, float32]
axis: -1
split: {x: [gate, up]}
define: |
  from silu_mul import gated
body: y = gated(gate, up, T)
test:
  reference: |
    gate, up = np.split(x.astype(np.longdouble), 2, axis=-1)
    gate = np.maximum(gate, -5000)
    y = gate * up / (1 + np.exp(-gate))
    # The square root of exp(gate) is subnormal only where `up` must be near overflow to show it.
    root = np.exp(np.minimum(gate, 0) / 2)
    coarse = np.where(root < smallest_normal(T), np.nan_to_num(abs(y)) * 2 * ulp(0.0, T) / root, 0)
    # A subnormal `up` is rounded before a gate of up to 38 multiplies it.
    coarse = coarse + np.nan_to_num(np.clip(gate, 0, 38)) / 2 * ulp(0.0, T)
  tolerance:
    - {when: T == float16, ulp: 0.501}
    - {when: T == bfloat16, ulp: 0.52}
    - {ulp: 5, plus: coarse}
  cases:
    - swiglu(float32([-70, -20.5, 12, 1e-45, 1.7e-9, 6e-31, 1.3e-39, 1e38]))
    - swiglu(float64([-70, -20.5, 12, 5e-324, 3e-279, 2e-300, 3e-309, 1e308]))
  backward:
    formula: |
      gate, up = np.split(x, 2, axis=-1)
      y = gate * up / (1 + np.exp(-gate))
  peers:
    numpy: |
      gate, up = np.split(np.asarray(x, T), 2, axis=-1)
      y = np.divide(gate * up, 1 + np.exp(-gate), out=out)
    torch: |
      gate, up = x.chunk(2, dim=-1)
      y = torch.mul(F.silu(gate), up, out=out)
    jax: |
      gate, up = jnp.split(jnp.asarray(x, T), 2, axis=-1)
      y = jax.nn.silu(gate) * up
  textbook: |
    gate, up = np.split(x, 2, axis=-1)
    y = gate * (1 / (1 + np.exp(-gate))) * up
  examples:
    - swiglu(float32([[1, 100, 2, 3]])) == float32([[1.462117157, 300]])
    - swiglu(float32([-inf, 0, nan, 5, inf, 1])) == float32([-0.0, nan, nan])
    - swiglu(float32([-120, 2.0**100])) == float32([-1.16638784e-20])
    - raises(ValueError, swiglu(float32([1, 2, 3])))
