doc: |
  The running sum of `|x|` along `axis`, as a share of the whole row's.

  A row of zeros, or one that holds NaN, is NaN throughout. A row that holds inf is 0 before it and
  NaN from there on.
archs: [cpu]
inputs: {x: T}
attrs: {axis: int = -1}
outputs: {y: T}
dtypes:
  T: [float16, bfloat16, float32]
axis: axis
define: |
  def plus(total, value):
      return total + value
body: y = scan(plus, abs(x), float64(0)) * (1 / wide_sum(abs(x)))
test:
  reference: |
    running = np.cumsum(np.abs(x), axis)
    y = running / np.take(running, [-1], axis)
  tolerance: {ulp: 0.51}
  peers:
    numpy: |
      y = np.cumsum(np.abs(x), axis, out=out)
      y /= np.take(y, [-1], axis)
    torch: |
      running = x.abs().cumsum(axis)
      y = torch.div(running, running.narrow(axis, -1, 1), out=out)
    jax: |
      running = jnp.cumsum(jnp.abs(x), axis)
      y = running / jax.lax.index_in_dim(running, -1, axis)
  examples:
    - cumulative_share(float32([1, -3, 4])) == float32([0.125, 0.5, 1])
    - cumulative_share(float32([[3e38, 0], [3e38, 0]]), axis=0) == float32([[0.5, nan], [1, nan]])
