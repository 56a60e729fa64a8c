# Mutants that no suite should catch, by op and by name, each with the reason.

add:
  drop when alpha == 1: It is a fast path. fma(1, other, x) rounds x + other once, as the sum does.
subtract:
  drop when alpha == 1: It is a fast path. fma(-1, other, x) rounds x - other once.
minimum:
  drop when T == bool: The smaller of two bools is their conjunction.
cast:
  drop when round_mode in (None, rint): &constant >-
    It is a fast path, which passes as constants what the general body reads at run time.
  drop when round_mode in (None, rint) and not saturate: *constant
linspace:
  drop when steps == 0: &empty The result has no elements, so no body runs.
logspace:
  drop when steps == 0: *empty
  define max(abs(first), abs(last)) > 1e+280 -> max(abs(first), abs(last)) > 1.0009765625e+280: >-
    The scale is a power of two that only keeps an end times `steps` finite, and 1.001e280 times
    2^63 still is.
any:
  y = reduce_any(x) -> y = -reduce_any(x): &truth A negated true is -1, which is stored as true.
equal:
  y = x == other -> y = -(x == other): *truth
less:
  y = x < other -> y = -(x < other): *truth
logical_and:
  y = x and other -> y = -(x and other): *truth
dynamic_quant:
  saturate=True -> saturate=False: >-
    No finite quotient exceeds the largest code by more than a float32 rounding, so none overflows.
rms_norm:
  define 1023 + 40 -> 1023 + 41: The scale is a power of two, with far more than a bit to spare.
sum:
  define wide_sum(v) -> wide_mean(v) (2): >-
    This one only chooses the route. They are finite together, but for an empty row, which gives 0
    on both routes.
var_mean:
  define square_guard(v, 0) -> square_guard(v, 1): >-
    Tiny rows are then scaled by 2^40, so a square underflows only if it is far below any result.
log_softmax:
  -20 -> -21: &margin The careful route is promised below 2^-21, and starts a bit earlier to be safe.
logsumexp:
  -20 -> -21: *margin
  peak if isfinite(peak) else 0 -> peak if isfinite(peak) else 1: >-
    Where the peak is inf, -inf or NaN, so is the result, whatever finite shift is used.
silu_mul:
  define -204 -> -205: >-
    From -204 down, the product with the largest float32 is below 2^-158 and rounds to zero; the
    factor exp(-205 / 2) is still not zero, so an infinite `up` gives inf as before.
topk:
  "kernel if rows == 0 and k == 0:": The early return only saves work, as both results are then empty.
