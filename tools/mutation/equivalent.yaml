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
