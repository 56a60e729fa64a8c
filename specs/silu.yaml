doc: |
  `x * sigmoid(x)` for each element, within 4 ULP, subnormal results included.

  NaN, inf and both zeros give themselves, and -inf gives -0. Integers and bools become float32.
  Empty input gives an empty result.
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: {cpu: to_float, ascend: by_kind}
integers: rounded  # that cannot move a result beyond its stated error
dtypes:
  T:
    cpu: [floats]
    ascend: [native_halves, float32]
define: from silu_mul import gated
body: y = gated(x, 1, T)
test:
  reference: |
    v = np.maximum(x.astype(np.longdouble), -5000)
    y = v / (1 + np.exp(-v))
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 4}
  backward:
    formula: y = x / (1 + np.exp(-x))
    examples:
      - silu_backward(float32([4, 4, 4]), float32([-1e30, 0, 1e30])) == [0, 2, 4]
  peers:
    numpy: np.divide(x, 1 + np.exp(np.negative(x, dtype=T)), out=out, dtype=T)
    torch: F.silu(x) if out is None else torch.ops.aten.silu.out(x, out=out)
    jax: jax.nn.silu(jnp.asarray(x, T))
  textbook: y = x * (1 / (1 + np.exp(-x)))
  examples:
    - silu(float32([-0.0, 1, -inf, inf, nan])) == float32([-0.0, 0.731058579, -0.0, inf, nan])
    - silu(float32([-100])) == float32([-3.720076e-42])
