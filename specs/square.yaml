doc: |
  Each element times itself.

  Floats are correctly rounded, and integers wrap. NaN stays NaN, and both infinities and overflow
  give inf. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: by_kind
dtypes: {T: [ints, floats]}
body: y = x * x
test:
  reference: y = exact_fma(x, x, 0.0) if is_float(T) else exact(x) ** 2
  peers:
    numpy: np.square(x, out=out)
    torch: torch.square(x, out=out)
    jax: jnp.square(x)
  examples:
    - square(float32([-1.5, -0.0, -inf, nan])) == float32([2.25, 0, inf, nan])
    - square(int8([-11, 12])) == int8([121, -112])
