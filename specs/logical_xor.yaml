doc: |
  True where just one of `x` and `other` is non-zero.

  NaN and inf are true, and both zeros are false. Empty input gives an empty result.
archs: [cpu]
inputs: {x: A, other: B}
outputs: {y: bool}
dtypes:
  A: [bool, ints, floats]
  B: [bool, ints, floats]
compute:  # one kernel on bools serves every pair, but these are faster read directly
  A: A if A == B else float32 if is_float(A) and is_float(B) and float64 not in (A, B) else bool
  B: B if A == B else float32 if is_float(A) and is_float(B) and float64 not in (A, B) else bool
body: y = (x != 0) != (other != 0)
test:
  reference: y = (x == 0) ^ (other == 0)
  peers:
    numpy: np.logical_xor(x, other, out=out)
    torch: torch.logical_xor(x, other, out=out)
    jax: jnp.logical_xor(x, other)
  examples:
    - logical_xor(float32([0.5, -0.0, nan]), uint64([256, 0, 0])) == bool([0, 0, 1])
