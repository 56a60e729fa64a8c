doc: |
  Rotate pairs of the last axis of `x`: `(a, b)` becomes `(a * cos - b * sin, b * cos + a * sin)`.

  A pair has one element from each half of the axis, or is two neighbours if `interleaved`. `cos` and
  `sin` have an element for each pair, and are float32 or of `x`'s dtype. Leading axes broadcast. A
  16-bit result is computed in float32 and rounded once. NaN makes its pair NaN, and inf times a zero
  gives NaN. An empty `x` gives an empty result.
archs: [cpu]
inputs:
  x: T[..., d]
  cos: C[..., d // 2]
  sin: C[..., d // 2]
attrs: {interleaved: bool = False}
outputs:
  y: T[..., d]
grad: [x]
dtypes:
  T: [floats]
  C: [floats]
combinations:
  - {C: float32}
  - {T: float16, C: float16}
  - {T: bfloat16, C: bfloat16}
  - {T: float64, C: float64}
require:
  - check: d % 2 == 0
    error: the last axis of x must have an even length, got {d}
body: |
  half = d // 2
  first[..., p] = x[..., p] * cos[..., p] - x[..., half + p] * sin[..., p]
  second[..., p] = x[..., half + p] * cos[..., p] + x[..., p] * sin[..., p]
  y[..., j] = first[..., j] if j < half else second[..., j - half]
special:
  - when: interleaved
    body: |
      first[..., p] = x[..., 2 * p] * cos[..., p] - x[..., 2 * p + 1] * sin[..., p]
      second[..., p] = x[..., 2 * p + 1] * cos[..., p] + x[..., 2 * p] * sin[..., p]
      # The same by elements, which is quicker to undo than by pairs.
      turned[..., j] = -x[..., j + 1] if j % 2 == 0 else x[..., j - 1]
      y[..., j] = with_gradient_of(
          first[..., j // 2] if j % 2 == 0 else second[..., j // 2],
          x[..., j] * cos[..., j // 2] + turned[..., j] * sin[..., j // 2])
test:
  reference: |
    a, b = (x[..., ::2], x[..., 1::2]) if interleaved else np.split(x, 2, -1)
    def joined(left, right):
        pairs = np.stack([left, right], -1 if interleaved else -2)
        return pairs.reshape(*pairs.shape[:-2], d)
    y = joined(a * cos - b * sin, b * cos + a * sin)
    terms = joined(abs(a * cos) + abs(b * sin), abs(b * cos) + abs(a * sin))
  domain: {cos: [-1, 1], sin: [-1, 1]}
  tolerance:
    - {when: bits(T) == 16, ulp: 0.5, plus: "1.5 * ulp(terms, float32)"}
    - {ulp: 1.5, scale: terms}
  peers:
    numpy: |
      a, b = (x[..., ::2], x[..., 1::2]) if interleaved else np.split(x, 2, -1)
      pairs = np.stack([a * cos - b * sin, b * cos + a * sin], -1 if interleaved else -2)
      y = pairs.reshape(*pairs.shape[:-2], x.shape[-1]).astype(T, copy=False)
    torch: |
      a, b = (x[..., ::2], x[..., 1::2]) if interleaved else x.chunk(2, -1)
      y = torch.stack([a * cos - b * sin, b * cos + a * sin], -1 if interleaved else -2).flatten(-2).to(T)
    jax: |
      a, b = (x[..., ::2], x[..., 1::2]) if interleaved else jnp.split(x, 2, -1)
      pairs = jnp.stack([a * cos - b * sin, b * cos + a * sin], -1 if interleaved else -2)
      y = pairs.reshape(*pairs.shape[:-2], x.shape[-1]).astype(T)
  examples:
    - rope(float32([1, 2, 3, 4]), float32([0, 1]), float32([1, 0])) == float32([-3, 2, 1, 4])
    - rope(float32([1, 2, 3, 4]), float32([0, 1]), float32([1, 0]), interleaved=True) == float32([-2, 1, 3, 4])
    - rope(bfloat16([1, 0]), float32([0.98431483]), float32([-0.17642085])) == bfloat16([0.984375, -0.17675781])
    - rope(float32([inf, 1]), float32([1]), float32([0])) == float32([inf, nan])
    - raises(ValueError, rope(float32([1, 2, 3]), float32([1]), float32([0])))
