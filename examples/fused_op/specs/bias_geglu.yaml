doc: |
  Add `bias`, then multiply the GELU of the last axis's first half by its second half.

  NaN spreads only to its own element, and a gate of -inf gives NaN.
archs: [cpu]
inputs:
  x: T[..., n]
  bias: T[n]
outputs: {y: T}
dtypes:
  T: [float16, bfloat16, float32]
axis: -1
split:
  x: [gate, up]
  bias: [gate_bias, up_bias]
body: |
  opening = gate + gate_bias
  y = 0.5 * opening * (1 + erf(opening * sqrt(0.5))) * (up + up_bias)
test:
  reference: |
    first, second = np.split(x + bias, 2, axis=-1)
    y = first * erfc(-first / np.sqrt(2)) / 2 * second
    # 1 + erf cancels for a negative gate, so the error goes with the gate's own size.
    size = np.abs(second) * np.maximum(np.abs(first), smallest_normal(float32))
  domain: {x: [-1000, 1000], bias: [-1000, 1000]}
  tolerance:
    - {when: T == float32, ulp: 5, scale: size}
    - {ulp: 0.5, plus: "5 * ulp(size, float32)"}
  peers:
    numpy: |
      from scipy.special import ndtr
      first, second = np.split(np.add(x, bias, dtype=np.float32), 2, axis=-1)
      y = (first * ndtr(first) * second).astype(T, copy=False)
    torch: |
      first, second = (x + bias).chunk(2, dim=-1)
      y = torch.mul(F.gelu(first), second, out=out)
    jax: |
      first, second = jnp.split(x + bias, 2, axis=-1)
      y = jax.nn.gelu(first, approximate=False) * second
  examples:
    - bias_geglu(float32([9, 1, 2, 5]), float32([1, -1, 1, 0])) == float32([30, 0])
    - bias_geglu(float32([1, 2]), float32([0, 0])) == float32([1.6826895])
    - raises(ValueError, bias_geglu(float32([1, 2, 3]), float32([0, 0, 0])))
