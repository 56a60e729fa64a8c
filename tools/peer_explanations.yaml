# Why NumPy or torch differs from a spec, for peer_table.py. The first entry that fits is used.
#
# ops, libraries, dtypes, kinds   lists; one that is left out fits all
# verdict                         wrong, less accurate, convention or formula
# why                             a sentence for the table

# ---- Conventions

- ops: [minimum, maximum, amax, amin, clip, relu]
  kinds: [sign of zero]
  verdict: convention
  why: >-
    -0 is not put below +0 as in IEEE 754-2019, so either zero may come back: torch's
    `minimum(0.0, -0.0)` is `0.0`.

- ops: [unique2]
  kinds: [sign of zero]
  verdict: convention
  why: Zeros may merge to -0; ours merge to +0.

- dtypes: [mixed]
  kinds: [dtype]
  verdict: convention
  why: &promotion >-
    Mixed dtypes promote by another rule. NumPy makes float32 of int16 and float16, and torch lets
    a 0-d tensor count for less.

- ops: [equal, not_equal, less, less_equal, greater, greater_equal, logical_and, logical_or, logical_xor]
  libraries: [torch]
  kinds: [off by one]
  verdict: convention
  why: A 0-d tensor is wrapped to the other side's dtype, so int8 -79 equals uint32 196816049.

- ops: [all, any, clip, cumprod, cumsum, mean, prod, sum, var_mean]
  kinds: [dtype]
  verdict: convention
  why: >-
    The result has another dtype, such as float64 for NumPy's mean of integers and int64 for
    torch's sum of unsigned ones.

- ops: [amax, amin, logsumexp, mean, sum, var_mean]
  libraries: [torch]
  kinds: [shape]
  verdict: convention
  why: &no_axes An empty tuple of axes means all of them, or is refused; we reduce none.
- {ops: [logsumexp], libraries: [torch], kinds: [exception], verdict: convention, why: *no_axes}

- ops: [cumsum]
  libraries: [numpy]
  kinds: [shape]
  verdict: convention
  why: A 0-d input gives shape `(1,)`.

- ops: [argmax, var_mean, layer_norm]
  libraries: [torch]
  kinds: [exception]
  verdict: convention
  why: It refuses some bool or integer inputs.

- ops: [add, subtract, full, linspace, logspace, softplus]
  libraries: [torch]
  kinds: [exception]
  verdict: convention
  why: It refuses a scalar argument beyond the dtype's range.

- ops: [divide, remainder]
  libraries: [torch]
  kinds: [exception]
  verdict: convention
  why: An integer over zero raises; ours is 0.

- ops: [divide]
  kinds: [unexpected NaN, wrong value]
  verdict: convention
  why: Flooring follows Python, so inf over 2 is NaN and -1 over inf is -1; ours are inf and -0.

- ops: [arange]
  kinds: [exception]
  verdict: convention
  why: A step away from `stop` can raise (in NumPy, if `stop` is huge); our result is empty.

- ops: [arange]
  dtypes: &integers [int8, uint8, int16, uint16, int32, uint32, int64, uint64]
  kinds: [off by one, wrong value]
  verdict: convention
  why: &truncated For integer results, fractional arguments are truncated first; we truncate last.
- ops: [linspace]
  libraries: [torch]
  dtypes: [int8, uint8, int16, int32]
  kinds: [off by one]
  verdict: convention
  why: *truncated
- ops: [logspace]
  libraries: [torch]
  dtypes: *integers
  kinds: [off by one, wrong value]
  verdict: convention
  why: *truncated

- ops: [arange]
  libraries: [torch]
  dtypes: [int64]
  kinds: [shape]
  verdict: convention
  why: *truncated

- ops: [arange, linspace]
  kinds: [sign of zero]
  verdict: convention
  why: A point that is zero can have the other sign.

- ops: [linspace, logspace]
  kinds: [unexpected NaN]
  verdict: convention
  why: &endless An end that is not finite makes even the ends NaN; we keep them exact.
- {ops: [logspace], dtypes: [int32], kinds: [wrong value], verdict: convention, why: *endless}

- ops: [remainder]
  libraries: [torch]
  kinds: [sign of zero]
  verdict: convention
  why: A zero has the dividend's sign; ours has the divisor's.

- ops: [pow]
  libraries: [numpy]
  kinds: [exception]
  verdict: convention
  why: An integer to a negative power raises.

- ops: [pow]
  dtypes: [bfloat16]
  kinds: [unexpected NaN]
  verdict: convention
  why: A signalling NaN to the power 0 is NaN; ours is 1, as for a quiet one.

- ops: [cast]
  kinds: [wrong value, off by one, sign of zero, NaN lost]
  verdict: convention
  why: >-
    Values that the target cannot hold go another way. Floats need not saturate to integers, and
    torch saturates to float8_e4m3fn, where we give NaN unless asked.

- ops: [var_mean]
  kinds: [NaN lost]
  verdict: convention
  why: A `correction` of the count or more gives inf; ours is NaN.

- ops: [softplus]
  libraries: [torch]
  dtypes: [float64]
  kinds: [accuracy, wrong value]
  verdict: convention
  why: Above its `threshold` of 20 it returns `x`, which float64 can tell from the true value.

# ---- Wrong results

- ops: [linspace]
  libraries: [torch]
  dtypes: [float16, bfloat16]
  kinds: [accuracy, wrong value]
  verdict: wrong
  why: Inner points drift. In float16, 100,000 steps from 0 to 1 are off by up to 0.5.

- ops: [linspace, logspace]
  libraries: [numpy]
  dtypes: [int8, uint8, int16, uint16, int32, uint32]
  kinds: [off by one]
  verdict: wrong
  why: A whole point can come out just short, 65 as 64.99999999999999, and then be truncated.

- ops: [linspace, logspace]
  dtypes: [int64, uint64]
  kinds: [off by one, wrong value]
  verdict: wrong
  why: &wide Integers are not exact beyond 2^53, which can change even the length of an `arange`.
- {ops: [arange], kinds: [shape], verdict: wrong, why: *wide}

- ops: [linspace]
  dtypes: [float64]
  kinds: [unexpected inf]
  verdict: wrong
  why: Ends near the format's limits spoil the step. From -1.7e308 to 1.6e308 gives inf and NaN.

- ops: [remainder]
  libraries: [torch]
  kinds: [unexpected NaN]
  verdict: wrong
  why: It gives NaN where the quotient overflows, as for float32 tensors of 1e38 and 1e-3.

- ops: [erf]
  libraries: [torch]
  dtypes: [float16, bfloat16]
  kinds: [subnormal flushed, wrong value]
  verdict: wrong
  why: Small 16-bit inputs give 0. In bfloat16, `erf(1e-7)` is 0 and not 1.1e-7.

- ops: [gelu]
  libraries: [torch]
  kinds: [unexpected NaN, unexpected inf]
  verdict: wrong
  why: "`gelu(-inf)` is NaN where the limit is -0, and float32 3e38 can give inf."

- ops: [layer_norm]
  libraries: [torch]
  dtypes: [float16]
  kinds: [wrong value]
  verdict: wrong
  why: A large mean does not cancel. The float16 row `[-65504]` with a bias of 1 gives 0.29, not 1.

- ops: [layer_norm, rms_norm, add_rms_norm]
  libraries: [torch]
  kinds: [wrong value, subnormal flushed, unexpected NaN, unexpected inf]
  verdict: wrong
  why: Squares leave the range. In float32, `[1e20, -1e20]` normalises to zeros and not `[1, -1]`.

- ops: [var_mean]
  libraries: [torch]
  kinds: [unexpected NaN, unexpected inf, wrong sign]
  verdict: wrong
  why: The mean of `[inf, 1]` is NaN, and the variance of float64 `[1.7e308, -1.7e308]` is -inf.

- ops: [sum, mean, cumsum, var_mean]
  libraries: [numpy]
  dtypes: [float16, bfloat16]
  kinds: [wrong value, inf lost]
  verdict: wrong
  why: >-
    Sums kept in 16 bits stall. 1,000 bfloat16 ones add up to 256, and so does a column of 70,001
    float16 tenths.

- ops: [unique2]
  libraries: [numpy]
  dtypes: [bfloat16]
  kinds: [shape]
  verdict: wrong
  why: "`equal_nan` does not merge bfloat16 NaNs."

- ops: [add, subtract, multiply, divide, remainder, pow, equal, less]
  dtypes: [mixed]
  kinds: [off by one, wrong value, wrong sign, sign of zero, subnormal flushed, NaN lost,
          unexpected NaN, unexpected inf]
  verdict: wrong
  why: &rounded_first >-
    An integer is rounded to a float before it is used. 65534 is inf in float16, and 2^53 + 1
    equals 2^53 in float64.
- ops: [mean, softmax]
  libraries: [torch]
  dtypes: *integers
  kinds: [wrong value]
  verdict: wrong
  why: *rounded_first

# ---- Lower accuracy

- ops: [sum, mean, cumsum, var_mean]
  kinds: [unexpected inf, unexpected NaN]
  verdict: less accurate
  why: A partial sum overflows though the result fits, as in float32 `3e38 + 3e38 - 3e38`.

- ops: [sum, mean]
  libraries: [numpy]
  dtypes: [float32]
  kinds: [wrong value]
  verdict: less accurate
  why: Columns are added one row at a time. 70,001 float32 tenths give 7004.6.

- ops: [var_mean]
  kinds: [wrong value]
  verdict: less accurate
  why: The mean is rounded first, so the variance of `[2^53 - 1, 2^53 - 2]` is 0 or 1 and not 0.5.

- ops: [add, subtract]
  libraries: [torch]
  kinds: [wrong value, sign of zero]
  verdict: less accurate
  why: "`alpha` is rounded to the tensors' dtype, which shows when the terms cancel or it underflows."

- ops: [arange, linspace]
  dtypes: [float16, bfloat16, float32, float64]
  kinds: [wrong value, unexpected NaN]
  verdict: less accurate
  why: Points are worked out from rounded ones, so those near zero can be off by many ULPs.

- ops: [logspace]
  libraries: [torch]
  dtypes: [float16, bfloat16]
  kinds: [wrong value, wrong sign, NaN lost, inf lost]
  verdict: less accurate
  why: Exponents are rounded to 16 bits, which the power magnifies; a fraction can become whole.

- ops: [logspace]
  libraries: [numpy]
  kinds: [NaN lost]
  verdict: less accurate
  why: An exponent can round to a whole number, which a negative base then accepts.

- ops: [cast]
  libraries: [torch]
  dtypes: [float64]
  kinds: [unexpected inf, subnormal flushed]
  verdict: less accurate
  why: It rounds twice, through float32, so 65519.99999999999 becomes inf in float16.

- ops: [log_softmax, logsumexp]
  libraries: [torch]
  kinds: [wrong value, subnormal flushed]
  verdict: less accurate
  why: Results near zero lose their digits. `log_softmax([0, -20])` starts with 0 and not -2e-9.

- ops: [gelu, softplus]
  libraries: [torch]
  kinds: [wrong value, subnormal flushed]
  verdict: less accurate
  why: The small tail loses its digits to cancellation or underflow.

- ops: [sigmoid]
  libraries: [torch]
  kinds: [subnormal flushed]
  verdict: less accurate
  why: Subnormal results become 0, as for float32 -100.

- ops: [sqrt]
  libraries: [torch]
  kinds: [rounding]
  verdict: less accurate
  why: It is not correctly rounded in float32 or float64.

# ---- Formulas

- ops: [add, subtract, add_rms_norm, rms_norm, layer_norm, gelu, sigmoid, softplus, softmax,
        log_softmax, logsumexp, swiglu, silu, silu_mul]
  libraries: [numpy]
  kinds: &gross [wrong value, subnormal flushed, sign of zero, unexpected NaN, unexpected inf]
  verdict: formula
  why: &formula >-
    An intermediate value overflows, underflows or is rounded. For `add` and `subtract` this is
    only with `alpha`.
- {ops: [swiglu, silu_mul, dynamic_quant], libraries: [torch], kinds: *gross, verdict: formula, why: *formula}

- {ops: [dynamic_quant], libraries: [torch], kinds: [off by one], verdict: formula, why: *formula}

- ops: [quantize_linear, mx_quant]
  kinds: [wrong value, sign of zero]
  verdict: formula
  why: A NaN that is cast to a dtype without one comes out as -0 or the lowest integer; ours is 0.
