doc: Calls row ops, and takes the functions that a copy of a built-in spec imports.
archs: [cpu]
inputs: {x: float64}
outputs: {y: float64, doubled: float64}
axis: -1
define: |
  from rms_norm import guard_unless, is_double, nearest, rescaler
  from var_mean import deviation, recentred, scatter, square_guard
body: |
  y = x - amax(x, -1)
  guard = square_guard(x, 0) * guard_unless(is_double(x), nearest(x), 0)
  careful = scatter(recentred(x), guard, float64) + 0 * rescaler(reduce_sum(deviation(x, guard)), x)
  doubled = computed_as(reduce_sum(square(x - mean(x, -1))), careful) * 2
test:
  reference: y, doubled = x - x.max(-1, keepdims=True), 2 * x.shape[-1] * x.var(-1)
  examples:
    - spread(float64([1, 2, 6])) == (float64([-5, -4, 0]), float64(28))
