# What a signature does not say about a typical call. A project may have a `benchmarks.yaml` like it.
#
# attrs      values for attrs; `$size` is the case's size and `$step` is one over it
# inputs     for each, any of: `values` (see inputs.py), `dtype`, and `shape` (full, row or one).
#            An optional input is given only if it is named here.
# by_dtype   attrs that differ for one dtype
# variants   further cases, each by the attrs that it changes
# scalars    further cases, each by the number that stands for the last full input
# large      the large size, if not 2^24
# simple     held to a share of the copy's bandwidth
# targets    the least ratio wanted, for `all` dtypes or for some
#
# Unasked, an op works along the last axis, on normally distributed values.

abs: &simple {simple: true}
add: *simple
subtract: *simple
multiply: *simple
minimum: *simple
maximum: *simple
less: *simple
equal: *simple
greater: *simple
greater_equal: *simple
less_equal: *simple
not_equal: *simple
round: {simple: true, variants: {places: {decimals: 2}}}
floor: *simple
ceil: *simple
trunc: *simple
negative: *simple
positive: *simple
square: *simple
sign: *simple
relu: *simple
copysign: *simple
isnan: *simple
isinf: *simple
isfinite: *simple
signbit: *simple
bitwise_and: *simple
bitwise_or: *simple
bitwise_xor: *simple
bitwise_invert: *simple
bitwise_left_shift: &shift {inputs: {other: {values: [0, 40]}}}
bitwise_right_shift: *shift
logical_not: {simple: true, inputs: {x: {values: coin}}}
logical_and: &logical {simple: true, inputs: {x: {values: coin}, other: {values: coin}}}
logical_or: *logical
logical_xor: *logical
where: {simple: true, inputs: {condition: {values: coin, dtype: bool}}}
clip: {simple: true, inputs: {min: {values: -1, shape: one}, max: {values: 1, shape: one}}}
divide:
  simple: true
  inputs: {other: {values: positive}}
  by_dtype: {int64: {rounding_mode: floor}}
  variants: {floor: {rounding_mode: floor}}
remainder: &divisor {inputs: {other: {values: positive}}}
floor_divide: *divisor
pow:
  inputs: {x: {values: positive}, other: {values: exponent}}
  scalars: {square: 2.0, root: 0.5}
log: &positive {inputs: {x: {values: positive}}}
sqrt: *positive
log1p: *positive
log2: *positive
log10: *positive
asin: &fraction {inputs: {x: {values: [-0.99, 0.99]}}}
acos: *fraction
atanh: *fraction
acosh: {inputs: {x: {values: [1, 10]}}}
gelu: {variants: {tanh: {approximate: tanh}}}
# All false, so that no library can stop early.
any: {inputs: {x: {values: 0}}}
all: {inputs: {x: {values: 1}}}
# Near 1, so that no library meets a subnormal.
prod: &factors {inputs: {x: {values: [0.999, 1.001]}}}
cumprod: *factors

rms_norm: &weighed {inputs: {weight: {shape: row}}}
add_rms_norm: *weighed
layer_norm: {inputs: {weight: {shape: row}, bias: {shape: row}}}
topk: {attrs: {k: 8}, variants: {many: {k: 32}}}
dropout: {attrs: {p: 0.1, seed: 1}}
adamw_step: {attrs: {step: 10}, inputs: {v: {values: positive}}}

cast:
  simple: true
  attrs: {dtype: float32}
  by_dtype: {float32: {dtype: bfloat16}, int64: {dtype: int32}}
  variants: {to-float16: {dtype: float16}, to-float8: {dtype: float8_e4m3fn}, to-int32: {dtype: int32}}
quantize_linear:
  inputs: {scale: {values: 0.03125, shape: one}, zero_point: {values: 3, shape: one, dtype: int8}}
dequantize_linear:
  inputs:
    x: {dtype: int8}
    scale: {values: 0.03125, shape: one, dtype: float32}
    zero_point: {values: 3, shape: one, dtype: int8}
quant_max:
  inputs: {scale: {values: 48}}
  variants: {to-e4m3fn: {dst_dtype: float8_e4m3fn}}
  targets: {all: 2.2}
dynamic_quant: {variants: {to-int8: {dtype: int8}}, targets: {all: 2}}
mx_quant: {targets: {all: 2}}

full: {attrs: {shape: [$size], value: 3}}
arange: {attrs: {start: 0, stop: 1, step: $step}, by_dtype: {int64: {stop: $size, step: 1}}}
linspace: {attrs: {start: -1000, end: 3000, steps: $size}, targets: {float32: 2}}
logspace: {attrs: {start: -2, end: 4, steps: $size}, targets: {float32: 4}}
unique2:
  attrs: {return_inverse: true, return_counts: true}
  inputs: {x: {values: wide}}
  large: 4194304
  targets: {all: 3, float16: 20, bfloat16: 20}
