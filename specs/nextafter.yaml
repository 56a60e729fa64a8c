doc: |
  The neighbour of `x` in its dtype, in the direction of `other`.

  Both are first rounded to the result's dtype. Where they are equal the result is `other`, and NaN
  on either side gives NaN. The largest finite number and inf are neighbours. Integers and bools
  become float32. Empty input gives an empty result.
archs: [cpu]
inputs: {x: T, other: T}
outputs: {y: T}
promote: to_float
integers: rounded
dtypes: {T: [floats]}
define: |
  # A narrow float is computed in float32, whose neighbours are too close.
  def by_codes(a, b):
      moved = bitcast(bitcast(a, int16) + int16(1 if (a < b) == (a > 0) else -1), T)
      least = copysign(bitcast(int16(1), T), b)
      return nan if isnan(a) or isnan(b) else b if a == b else least if a == 0 else moved
body: y = by_codes(T(x), T(other)) if bits(T) == 16 else nextafter(x, other)
test:
  reference: |
    a, b = (round_to(v, T) for v in (x, other))
    y = np.where(a == b, b, np.nextafter(a, b))
  peers:
    numpy: np.nextafter(x, other, out=out, dtype=T)
    torch: torch.nextafter(x, other, out=out)
    jax: jnp.nextafter(jnp.asarray(x, T), jnp.asarray(other, T))
  examples:
    - nextafter(float32([1, 0, inf]), float32([2, -1, 0])) == float32([1 + 2**-23, -1e-45, 3.4028235e38])
    - nextafter(float16([1, 0, 1]), float16([0, -0.0, nan])) == float16([1 - 2**-11, -0.0, nan])
    - nextafter(bfloat16([-1]), -inf) == bfloat16([-1 - 2**-7])
