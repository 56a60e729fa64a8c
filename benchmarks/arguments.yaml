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
# streamed   the dtype in which it is held to a share of the memory's read bandwidth
# sizes      for small, medium and large: the named sizes and attrs. An indexed op needs them, and a
#            variant may change them. A case's size is then that of its largest array.
# leading    the sizes that `...` stands for, as expressions; an input may have its own
# grows      the sizes that are ten times as large in the scaling case; by default, the first
# peers      code in place of the spec's, where a library has a faster way for just these calls, or
#            code in another language: onnx, openvino, torchao, gguf (see peers/) or numba
# random     each library draws its own numbers, so only their typical magnitude must agree
# compared   how many of the outputs must agree, if not all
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
sum: *simple
mean: *simple
amax: *simple
amin: *simple
bitwise_and: *simple
bitwise_or: *simple
bitwise_xor: *simple
bitwise_invert: *simple
bitwise_left_shift: &shift {inputs: {other: {values: [0, 20]}}}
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
  by_dtype: {int32: {rounding_mode: floor}, int64: {rounding_mode: floor}}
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

cast:
  simple: true
  attrs: {dtype: float32}
  by_dtype: {float32: {dtype: bfloat16}, int32: {dtype: int64}, int64: {dtype: int32}}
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
dynamic_quant: {variants: {to-int8: {dtype: int8}}}
mx_quant: {variants: {ceil: {scale_mode: ceil}}}

full: {attrs: {shape: [$size], value: 3}}
arange: {attrs: {start: 0, stop: 1, step: $step}, by_dtype: {int32: &count {stop: $size, step: 1}, int64: *count}}
linspace: {attrs: {start: -1000, end: 3000, steps: $size}}
logspace: {attrs: {start: -2, end: 4, steps: $size}}
unique2:
  attrs: {return_inverse: true, return_counts: true}
  inputs: {x: {values: wide}}
  large: 4194304

# The ops of a language model. Medium is a model of 135M parameters on 128 tokens, and large one of
# 7B on 2,048.
embedding:
  leading: [t]
  sizes:
    small: {t: 2, v: 4, d: 8}
    medium: {t: 128, v: 49152, d: 576}
    large: {t: 2048, v: 32000, d: 4096}
  variants: {one-token: {t: 1}}
scatter_add:
  sizes:
    small: {t: 2, size: 2, d: 8}
    medium: {t: 1024, size: 128, d: 576}
    large: {t: 4096, size: 2048, d: 4096}
  grows: [t, size]
  variants: {narrow: {t: 65536, size: 4096, d: 16}}
cache_update:
  sizes:
    small: {t: 1, s: 2, d: 8}
    medium: {t: 128, s: 8192, d: 192}
    large: {t: 2048, s: 8192, d: 4096}
  variants: {one-token: {t: 1}}
  peers:  # No slot is negative.
    numpy: cache[slots] = rows
    torch: cache.index_copy_(0, slots, rows)
    jax: cache.at[slots].set(rows)
rope_table:
  leading: [t]
  inputs: {positions: {values: [0, 32767]}}
  sizes:
    small: {t: 1, dim: 32}
    medium: {t: 2048, dim: 64}
    large: {t: 32768, dim: 128}
rope:
  leading: [t, heads]
  inputs: {cos: &table {leading: [t, 1]}, sin: *table}
  sizes:
    small: {t: 1, heads: 2, d: 8}
    medium: {t: 128, heads: 9, d: 64}
    large: {t: 2048, heads: 32, d: 128}
  variants: {interleaved: {interleaved: true}, one-token: {t: 1}}
cross_entropy:
  leading: [t]
  sizes:
    small: {t: 2, n: 8}
    medium: {t: 128, n: 49152}
    large: {t: 512, n: 32000}
  variants: {smoothed: {label_smoothing: 0.1}}
  peers:  # A 16-bit loss is less accurate than ours, and saves torch a conversion.
    torch: F.cross_entropy(logits, labels, reduction="none", label_smoothing=label_smoothing)
topk:
  leading: [t, n]
  sizes:
    small: {t: 1, n: 16, k: 2}
    medium: {t: 1, n: 49152, k: 50}
    large: {t: 256, n: 32000, k: 50}
  variants: {experts: {t: 2048, n: 256, k: 8}}
  compared: 1  # Peers break ties in other ways.
moe_gate:
  leading: [t]
  sizes:
    small: {t: 2, n: 8, k: 2}
    medium: {t: 128, n: 32, k: 4}
    large: {t: 2048, n: 256, k: 8}
  variants: {renormalized: {renormalize: true}}
  compared: 1
moe_combine:
  leading: [t]
  inputs: {weights: {values: [0, 1]}}
  sizes:
    small: {t: 1, k: 2, m: 2, d: 8}
    medium: {t: 128, k: 4, m: 512, d: 576}
    large: {t: 2048, k: 2, m: 4096, d: 4096}
  grows: [t, m]
# These are the sizes of an image model's inner block, and of its decoder.
group_norm:
  inputs: {weight: {}, bias: {}}
  sizes:
    small: {n: 1, c: 4, h: 2, w: 2, groups: 2}
    medium: {n: 1, c: 320, h: 32, w: 32, groups: 32}
    large: {n: 1, c: 256, h: 256, w: 256, groups: 32}
causal_conv1d:
  leading: [b]
  inputs: {bias: {}}
  sizes:
    small: {b: 1, c: 2, t: 8, w: 4}
    medium: {b: 1, c: 1536, t: 128, w: 4}
    large: {b: 1, c: 8192, t: 2048, w: 4}
dropout:
  leading: [t, n]
  sizes:
    small: {t: 1, n: 16}
    medium: {t: 128, n: 1536}
    large: {t: 2048, n: 11008}
  attrs: {p: 0.1, seed: 7}
  random: true
  peers:
    numpy: |
      mask = np.random.default_rng(seed).random(x.shape, np.float32) >= p
      y = x * mask
      y *= y.dtype.type(1 / (1 - p))
    torch: torch.native_dropout(x, p, True)
    jax: |
      mask = jax.random.bernoulli(jax.random.key(seed), np.float32(1 - p), x.shape)
      y = jnp.where(mask, x / (1 - p), 0)
adamw_step:
  leading: [rows, columns]
  inputs: {v: {values: positive}}
  attrs: {step: 100}
  sizes:
    small: {rows: 1, columns: 16}
    medium: {rows: 1536, columns: 576}
    large: {rows: 4096, columns: 4096}
  peers:
    torch:  # torch.compile cannot trace the first.
      - |
        torch._fused_adamw_(
            [param], [grad], [m], [v], [], [torch.tensor(float(step))], lr=lr, beta1=beta1, beta2=beta2,
            weight_decay=weight_decay, eps=eps, amsgrad=False, maximize=False)
        param, m, v = param, m, v
      - |
        m, v = m.lerp_(grad, 1 - beta1), v.mul_(beta2).addcmul_(grad, grad, value=1 - beta2)
        spread = (v.sqrt() / math.sqrt(1 - beta2**step)).add_(eps)
        param = param.mul_(1 - lr * weight_decay).addcdiv_(m, spread, value=-lr / (1 - beta1**step))
    jax: |
      m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad * grad
      change = lr / (1 - beta1**step) * m / (jnp.sqrt(v / (1 - beta2**step)) + eps)
      param = param * (1 - lr * weight_decay) - change
matvec:
  leading: [t]
  sizes:
    small: {m: 4, n: 4, t: 1}
    medium: {m: 1536, n: 576, t: 1}
    large: {m: 4096, n: 4096, t: 1}
  streamed: bfloat16
  variants: {four-tokens: {t: 4}}
  peers:  # Rounding `x` is less accurate than ours, and saves torch converting the weights.
    torch: F.linear(x.to(T), weight)
decode_attention:
  sizes:
    small: {length: 2, s: 2, h: 2, g: 1, d: 8}
    medium: {length: 512, s: 2048, h: 9, g: 3, d: 64}
    large: {length: 2048, s: 4096, h: 32, g: 8, d: 128}
  grows: [length, s]

# Quantized formats, on a matrix of each of those models.
dynamic_dequant: &scaled
  leading: [m]
  inputs: {y: {dtype: float8_e4m3fn}, scale: {values: positive}}
  sizes: &matrix
    small: {m: 1, n: 32}
    medium: {m: 1536, n: 576}
    large: {m: 4096, n: 4096}
mx_dequant: *scaled
block_quant: {sizes: *matrix}
block_dequant: {inputs: {scale: {values: positive}}, sizes: *matrix}
nvfp4_quant: {leading: [m], inputs: {global_scale: {values: 0.002}}, sizes: *matrix}
nvfp4_dequant:
  leading: [m]
  inputs: {y: {values: [0, 255]}, scale: {values: positive}, global_scale: {values: 0.002}}
  sizes:
    small: {m: 1, blocks: 2}
    medium: {m: 1536, blocks: 36}
    large: {m: 4096, blocks: 256}
q8_0_quant: &rows {leading: [m], sizes: *matrix}
q4_0_quant: *rows
# Any two of these bytes are a normal float16.
q8_0_dequant:
  leading: [m]
  inputs: &blocks {y: {values: [16, 63]}}
  sizes:
    small: {m: 1, width: 34}
    medium: {m: 1536, width: 612}
    large: {m: 4096, width: 4352}
q4_0_dequant:
  leading: [m]
  inputs: *blocks
  sizes:
    small: {m: 1, width: 18}
    medium: {m: 1536, width: 324}
    large: {m: 4096, width: 2304}
q8_0_matvec: &product {inputs: *blocks, sizes: *matrix, streamed: uint8}
q4_0_matvec: *product
pack4: {leading: [m], inputs: {x: {dtype: uint8, values: [0, 15]}}, sizes: *matrix}
unpack4:
  leading: [m]
  inputs: {y: {values: [0, 255]}}
  sizes:
    small: {m: 1, count: 32}
    medium: {m: 1536, count: 576}
    large: {m: 4096, count: 4096}
