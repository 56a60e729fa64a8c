doc: |
  True where both `x` and `other` are non-zero.

  NaN and inf are true, and both zeros are false. Empty input gives an empty result.
inputs: {x: A, other: B}
outputs: {y: bool}
dtypes:
  A: &either
    cpu: [bool, ints, floats]
    ascend: [bool, common_ints, floats]
  B: *either
max_rank: {ascend: 8}
compute:  # one kernel on bools serves every pair, but these are faster read directly
  A: A if A == B else float32 if is_float(A) and is_float(B) and float64 not in (A, B) else bool
  B: B if A == B else float32 if is_float(A) and is_float(B) and float64 not in (A, B) else bool
body: y = x and other
test:
  reference: y = ~((x == 0) | (other == 0))
  peers:
    numpy: np.logical_and(x, other, out=out)
    torch: torch.logical_and(x, other, out=out)
    jax: jnp.logical_and(x, other)
  examples:
    - logical_and(float32([0.5, -0.0, nan]), uint64([256, 1, 1])) == bool([True, False, True])
