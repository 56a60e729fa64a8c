doc: |
  The tangent of each element, in radians, within 4 ULP.

  That holds for an angle of any size. NaN and inf give NaN, and a zero keeps its sign. Integers and
  bools become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T}
outputs: {y: T}
grad: [x]
promote: to_float
dtypes: {T: [floats]}
define: from sin import exact_cosine, exact_sine
body: y = exact_sine(x) / exact_cosine(x) if is_exact(x) else tan(x)
test:
  reference: y = np.tan(x)
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {ulp: 4}
  peers:
    numpy: np.tan(x, out=out, dtype=T)
    torch: torch.tan(x, out=out)
    jax: jnp.tan(jnp.asarray(x, T))
  examples:
    - tan(float32([-0.0, 1, inf, nan])) == float32([-0.0, 1.557407725, nan, nan])
    - tan(float64([pi / 2])) == float64([1.633123935319537e16])
