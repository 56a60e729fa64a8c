doc: Each reduction and scan, chosen at run time.
archs: [cpu]
inputs: {x: float32}
attrs:
  f: enum(sums, extremes, truths, own, wide, spread)
  axis: axes = None
  keepdims: bool = False
  eps: float = 0
outputs: {p: float32, q: float32, r: float32, each: float32}
dynamic: f
axis: axis
define:
  digits(state, digit): 10 * state + digit
  plus(a, b): a + b
  pick(a, b, c, d, e, g): >-
    a if f == sums else b if f == extremes else c if f == truths else
    d if f == own else e if f == wide else g
body: |
  squares = variance(x, 1, float32) if usually(reduce_sum(x) > 0) else -1
  p = pick(
      reduce_sum(x), reduce_max(x), reduce_any(x > 2), reduce(digits, x, 0), wide_sum(x), squares
  )
  q = pick(
      reduce_sum(x, initial=10, compensate=False), reduce_min(x, initial=0), reduce_all(x > 2),
      reduce(plus, x, 5, any_order=True), wide_mean(x), safe_mean(x),
  )
  r = pick(reduce_prod(x), reduce_argmax(x), count(), 0, wide_sum_of_squares(x), 0)
  each = pick(
      scan_sum(x), scan(max, x), index(), scan(digits, x, initial=9),
      over_root_mean_square(x, eps), standardized(x, eps, float32),
  )
test:
  reference: |
    p, r, each = accurate_sum(x, axis, keepdims), x.prod(axis), x.cumsum(-1)
    q = p + 10
  cases: ["folds(float32([[1, 2], [3, 4]]), 'sums', -1)"]
  tolerance: {ulp: 2, outputs: [each]}
  examples:
    - folds(float32([2, 3, 4]), "sums") == (9, 19, 24, [2, 5, 9])
    - folds(float32([2, 5, 4]), "extremes") == (5, 0, 1, [2, 5, 5])
    - folds(float32([2, 3, 4]), "truths") == (1, 0, 3, [0, 1, 2])
    - folds(float32([2, 3, 4]), "own") == (234, 14, 0, [92, 923, 9234])
    - folds(float32([1, 7]), "wide") == (8, 4, 50, [0.2, 1.4])
    - folds(float32([1, 7]), "spread") == (18, 4, 0, [-1, 1])
    - folds(float32([1, -7]), "spread").p == -1
    - folds(float32([[1, 2], [3, 4]]), "sums", 0, keepdims=True).p == [[4, 6]]
    - folds(float32([[1, 2], [3, 4]]), "sums").p == 10
    - folds(float32([]), "extremes")[:3] == (-inf, 0, 0)
