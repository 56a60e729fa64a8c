doc: |
  `gate * sigmoid(gate) * up`, where `gate` and `up` are the two halves of the last axis.

  That axis must have an even length, and the result's is half of it. NaN in either half gives NaN,
  and so does zero times inf. A gate of -inf counts as a large negative number, so it gives a zero
  for any finite `up`. A zero has the sign of `gate * up`.
  Integers and bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
promote: to_float
dtypes: {T: [floats]}
axis: -1
split: {x: [gate, up]}
body: |
  # From here down every finite product is zero, though the exponential is not.
  least = -80 if T == float16 else -1480 if T == float64 else -204
  bounded = least if gate < least else gate
  # Far out, exp(gate) is applied as two square roots: it may underflow where the result does not.
  is_far = T != float16 and gate < -80
  small = exp(abs(bounded) * (-0.5 if is_far else -1))
  share = (small if gate < 0 else 1) / (1 + small)
  y = (bounded * small if is_far else bounded) * (share * up)
test:
  reference: |
    gate, up = np.split(x.astype(np.longdouble), 2, axis=-1)
    gate = np.maximum(gate, -5000)
    y = gate * up / (1 + np.exp(-gate))
  tolerance:
    - {when: T == float16, ulp: 0.501}
    - {when: T == bfloat16, ulp: 0.52}
    # A factor may be subnormal when the result is this close to underflow.
    - {ulp: 5, scale: 2048 * smallest_normal(T)}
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
  examples:
    - swiglu(float32([[1, 100, 2, 3]])) == float32([[1.462117157, 300]])
    - swiglu(float32([-inf, 0, nan, 5, inf, 1])) == float32([-0.0, nan, nan])
    - swiglu(float32([-120, 2.0**100])) == float32([-1.16638784e-20])
    - raises(ValueError, swiglu(float32([1, 2, 3])))
