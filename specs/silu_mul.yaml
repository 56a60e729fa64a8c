doc: |
  `gate * sigmoid(gate) * up`, element by element: the gate of a SwiGLU layer.

  NaN on either side gives NaN, and so does zero times inf. A gate of -inf counts as a large negative
  number, so it gives a zero for any finite `up`. A zero has the sign of `gate * up`.
  Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {gate: T, up: T}
outputs: {y: T}
grad: [gate, up]
promote: to_float
integers: float64
dtypes: {T: [floats]}
define: |
  def gated(gate, up, dtype):
      # From here down every finite product is zero, though the exponential is not.
      least = -80 if dtype == float16 else -1480 if dtype == float64 else -204
      bounded = least if gate < least else gate
      # Far out, exp(gate) is applied as two square roots: it may underflow where the result does not.
      is_far = dtype != float16 and gate < -80
      small = exp(abs(bounded) * (-0.5 if is_far else -1))
      # Only the gate, which is large whenever that is small, meets exp(gate): `up` might underflow.
      return (bounded * small if gate < 0 else bounded) * (up * ((small if is_far else 1) / (1 + small)))

  def gated_backward(grad, gate, up, dtype):
      small = exp(-abs(gate))
      share = 1 / (1 + small)
      rising, falling = small * share if gate < 0 else share, share if gate < 0 else small * share
      # The bound keeps inf from meeting a zero.
      bounded = copysign(2000, gate) if abs(gate) > 2000 else gate
      return grad * (up * (rising * fma(bounded, falling, 1))), grad * ((bounded if gate < 0 else gate) * rising)
body: y = gated(gate, up, T)
test:
  reference: |
    gate, up = np.maximum(gate.astype(np.longdouble), -5000), up.astype(np.longdouble)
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
    - silu_mul(float32([-70, -20.5, 12, 1e-45]), float32([1.7e-9, 6e-31, 1.3e-39, 1e38]))
    - silu_mul(float64([-70, -20.5, 12, 5e-324]), float64([3e-279, 2e-300, 3e-309, 1e308]))
  backward:
    formula: y = gate * up / (1 + np.exp(-gate))
    examples:
      - silu_mul_backward(float32([4, 4]), float32([0, 200]), float32([3, 3])) == ([6, 12], [0, 800])
  peers:
    numpy: np.divide(np.multiply(gate, up, dtype=T), 1 + np.exp(np.negative(gate, dtype=T)), out=out)
    torch: torch.mul(F.silu(gate), up, out=out)
    jax: jax.nn.silu(jnp.asarray(gate, T)) * up
  textbook: y = gate * (1 / (1 + np.exp(-gate))) * up
  examples:
    - silu_mul(float32([1, 100]), float32([2, 3])) == float32([1.462117157, 300])
    - silu_mul(float32([-inf, 0, nan]), float32([5, inf, 1])) == float32([-0.0, nan, nan])
    - silu_mul(float32([-120]), 2.0**100) == float32([-1.16638784e-20])
