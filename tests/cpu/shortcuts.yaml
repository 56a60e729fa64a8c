doc: Conditions that hold in most rows, whose other arms need passes of their own.
inputs: {x: float32}
attrs: {axis: int = -1}
outputs:
  y: float32
  count_or_zero: int64
  wide: float64
axis: axis
body: |
  is_plain = usually(reduce_min(x) >= 0)
  lifted = x if is_plain else x - reduce_min(x)
  peak = reduce_max(lifted)
  is_small = usually(peak < 100)
  y = exp2(lifted - (0 if is_small else peak)) * (1 if is_plain else reduce_max(scan_sum(lifted)))
  count_or_zero = 0 if is_plain else reduce_sum(x < 0)
  # The arms meet in float64, so the product is not rounded to float32 even in the shortcut.
  wide = (peak if is_small else float64(peak)) * (2**24 + 1)
test: {reference: pass, examples: [True]}
