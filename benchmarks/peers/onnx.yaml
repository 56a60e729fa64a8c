# The ops for ONNX Runtime and OpenVINO, as Python that builds an ONNX graph (see graphs.py).
#
# `op` has ONNX's operators and `ms` those of the domain com.microsoft; `outputs=` says how many
# results one has. Attrs and dtype variables are in scope, as for a spec's peers. A list gives
# several forms, and each runtime's fastest that agrees with ours counts. An op is absent if it
# would take more than a few operators, or ones that lose its accuracy, as exp(x) - 1 does.

abs: op.Abs(x)
acos: op.Acos(x)
acosh: op.Acosh(x)
add: x + other
asin: op.Asin(x)
asinh: op.Asinh(x)
atan: op.Atan(x)
atanh: op.Atanh(x)
bitwise_and: op.BitwiseAnd(x, other)
bitwise_invert: op.BitwiseNot(x)
bitwise_left_shift: |
  unsigned = f"u{x.array.itemsize}"
  y = cast(op.BitShift(cast(x, unsigned), cast(other, unsigned), direction="LEFT"), T)
bitwise_or: op.BitwiseOr(x, other)
bitwise_xor: op.BitwiseXor(x, other)
cast: cast(x, D)
ceil: op.Ceil(x)
clip: op.Clip(x, min.fixed, max.fixed)
cos: op.Cos(x)
cosh: op.Cosh(x)
divide: x / other if rounding_mode == "none" else op.Floor(x / other)
equal: op.Equal(x, other)
erf: op.Erf(x)
exp: op.Exp(x)
floor: op.Floor(x)
floor_divide: (x - op.Mod(x, other)) / other if x.array.dtype.kind == "i" else op.Floor(x / other)
gelu: op.Gelu(x, approximate=approximate)
greater: op.Greater(x, other)
greater_equal: op.GreaterOrEqual(x, other)
isfinite: op.Less(op.Abs(x), math.inf)
isinf: op.IsInf(x)
isnan: op.IsNaN(x)
less: op.Less(x, other)
less_equal: op.LessOrEqual(x, other)
log: op.Log(x)
log10: op.Log(x) * (1 / math.log(10))
log2: op.Log(x) * (1 / math.log(2))
logical_and: op.And(x, other) if x.array.dtype == bool else op.And(cast(x, bool), cast(other, bool))
logical_not: op.Not(x if x.array.dtype == bool else cast(x, bool))
logical_or: op.Or(x, other) if x.array.dtype == bool else op.Or(cast(x, bool), cast(other, bool))
logical_xor: op.Xor(x, other) if x.array.dtype == bool else op.Xor(cast(x, bool), cast(other, bool))
maximum: op.Max(x, other)
minimum: op.Min(x, other)
multiply: x * other
negative: op.Neg(x)
not_equal: op.Not(op.Equal(x, other))
positive: op.Identity(x)
pow: op.Pow(x, other)
reciprocal: op.Reciprocal(x)
relu: op.Relu(x)
remainder: op.Mod(x, other) if x.array.dtype.kind == "i" else x - op.Floor(x / other) * other
round: op.Round(x * 10.0**decimals) / 10.0**decimals if decimals else op.Round(x)
sigmoid: op.Sigmoid(x)
sign: op.Sign(x)
silu: x * op.Sigmoid(x)
silu_mul: gate * op.Sigmoid(gate) * up
sin: op.Sin(x)
sinh: op.Sinh(x)
softplus: op.Softplus(x)
sqrt: op.Sqrt(x)
square: x * x
subtract: x - other
swiglu: |
  gate, up = op.Split(x, axis=-1, num_outputs=2, outputs=2)
  y = gate * op.Sigmoid(gate) * up
tan: op.Tan(x)
tanh: op.Tanh(x)
where: op.Where(condition, x, other)

all: op.ReduceMin(cast(x, bool), axis, keepdims=0)
amax: op.ReduceMax(x, axis, keepdims=0)
amin: op.ReduceMin(x, axis, keepdims=0)
any: op.ReduceMax(cast(x, bool), axis, keepdims=0)
argmax: op.ArgMax(op.Reshape(x, [-1]) if axis is None else x, axis=axis or 0, keepdims=0)
argmin: op.ArgMin(op.Reshape(x, [-1]) if axis is None else x, axis=axis or 0, keepdims=0)
mean: op.ReduceMean(x, axis, keepdims=0)
prod: op.ReduceProd(x, axis, keepdims=0)
sum: op.ReduceSum(x, axis, keepdims=0)
var_mean: |
  mean = op.ReduceMean(x, axis)
  count = x.array.size if axis is None else x.shape[axis[0]]
  var = op.ReduceSumSquare(x - mean, axis) / float(count - correction)
cumsum: op.CumSum(x, axis)

softmax: op.Softmax(x, axis=axis)
log_softmax: op.LogSoftmax(x, axis=axis)
logsumexp:
  - op.ReduceLogSumExp(x, axis, keepdims=0)
  - |
    top = op.ReduceMax(x, axis)
    y = op.Log(op.ReduceSum(op.Exp(x - top), axis)) + top
layer_norm: op.LayerNormalization(x, weight.fixed, bias.fixed, epsilon=eps)
rms_norm:
  - op.RMSNormalization(x, weight.fixed, epsilon=eps)
  - x * op.Reciprocal(op.Sqrt(op.ReduceMean(op.Pow(x, 2.0), [-1]) + eps)) * weight.fixed
add_rms_norm:
  - |
    y, _, _, total = ms.SkipSimplifiedLayerNormalization(x, residual, weight.fixed, epsilon=eps, outputs=4)
  - |
    total = x + residual
    y = total * op.Reciprocal(op.Sqrt(op.ReduceMean(op.Pow(total, 2.0), [-1]) + eps)) * weight.fixed
group_norm:
  - op.GroupNormalization(x, weight.fixed, bias.fixed, num_groups=groups, epsilon=eps)
  - |
    rows, ones = op.Reshape(x, [0, groups, -1]), op.CastLike(np.ones(groups, "f4"), x)
    normed = op.Reshape(op.InstanceNormalization(rows, ones, ones * 0.0, epsilon=eps), x.shape)
    y = normed * op.Reshape(weight.fixed, [-1, 1, 1]) + op.Reshape(bias.fixed, [-1, 1, 1])

sort: op.TopK(x, [x.shape[axis]], axis=axis, largest=int(descending), outputs=2)
topk: op.TopK(x, [k], axis=axis, largest=int(largest), outputs=2)
unique2: values, _, inverse, counts = op.Unique(x, outputs=4)

# A graph without inputs would be folded to a constant, so `given` makes a number an input.
arange: op.Range(given(start, T), given(stop, T), given(step, T))
full: op.Expand(given(value, T), shape)
linspace: op.Range(given(0, T), given(steps, T), given(1, T)) * ((end - start) / (steps - 1)) + float(start)
logspace: |
  places = op.Range(given(0, T), given(steps, T), given(1, T))
  y = op.Pow(float(base), places * ((end - start) / (steps - 1)) + float(start))

quantize_linear: op.QuantizeLinear(x, scale.fixed, zero_point.fixed)
dequantize_linear: op.DequantizeLinear(x, scale.fixed, zero_point.fixed)
dynamic_quant: |
  scale = op.ReduceMax(op.Abs(x), [-1], keepdims=0) / float(largest(Q))
  y = op.QuantizeLinear(x, scale, np.zeros(x.shape[0], Q), axis=0)
dynamic_dequant: op.DequantizeLinear(y, scale, axis=0)
quant_max: |
  y = op.QuantizeLinear(x, op.Reciprocal(scale.fixed), np.zeros((), D))
  amax = op.ReduceMax(op.Abs(x))
block_quant: |
  (m, n), size = x.shape, block
  padded = op.Pad(x, [0, 0, -m % size, -n % size]) if m % size or n % size else x
  squares = op.Reshape(padded, [-(-m // size), size, -(-n // size), size])
  scale = op.ReduceMax(op.Abs(squares), [1, 3]) / 448.0
  scaled = op.Reshape(squares / scale, [m + -m % size, -1])
  y = cast(op.Slice(scaled, [0, 0], [m, n]) if m % size or n % size else scaled, "float8_e4m3fn")
block_dequant:
  - op.DequantizeLinear(y, op.Gather(scale, np.arange(y.shape[0]) // block), axis=1, block_size=block)
  - |
    rows, columns = (np.arange(size) // block for size in y.shape)
    x = cast(y, D) * op.Gather(op.Gather(scale, columns, axis=1), rows)

embedding: op.Gather(table, ids)
scatter_add: |
  zeros = op.Expand(op.CastLike(0.0, rows), [size, rows.shape[1]])
  y = op.ScatterND(zeros, op.Unsqueeze(ids, [1]), rows, reduction="add")
rope_table: |
  angle = op.Unsqueeze(cast(positions, "f8"), [1]) * base ** (-2 * np.arange(dim // 2) / dim)
  cos, sin = cast(op.Cos(angle), "f4"), cast(op.Sin(angle), "f4")
rope:
  - |
    t, heads, d = x.shape
    tables = (op.Reshape(own, [1, t, -1]) for own in (cos, sin))
    y = op.RotaryEmbedding(op.Reshape(x, [1, t, -1]), *tables, num_heads=heads, interleaved=int(interleaved))
  - |
    a, b = op.Split(x, axis=-1, num_outputs=2, outputs=2)
    y = op.Concat(a * cos - b * sin, b * cos + a * sin, axis=-1)
cross_entropy:
  - op.SoftmaxCrossEntropyLoss(logits, labels, reduction="none")
  - op.Neg(op.GatherElements(op.LogSoftmax(logits), op.Unsqueeze(labels, [1]), axis=1))
moe_gate: |
  weights, experts = op.TopK(op.Softmax(logits), [k], outputs=2)
  weights = weights / op.ReduceSum(weights, [-1]) if renormalize else weights
moe_combine: op.MatMul(op.Unsqueeze(weights, [1]), op.Gather(rows, places))
causal_conv1d: |
  c, w = weight.shape
  y = op.Conv(x, op.Unsqueeze(weight.fixed, [1]), bias.fixed, group=c, pads=[w - 1, 0])
dropout: op.Dropout(x, np.float32(p), True, seed=seed, outputs=2)
matvec:
  - op.Gemm(x, weight.fixed, transB=1)
  - op.Gemm(x, weight, transB=1)
decode_attention: |
  (h, d), g = q.shape, keys.shape[1]
  past, stored = (op.Slice(own, [0], [length]) for own in (keys, values))
  scores = op.MatMul(op.Reshape(q * d**-0.5, [g, -1, d]), op.Transpose(past, perm=[1, 2, 0]))
  y = op.MatMul(op.Softmax(scores), op.Transpose(stored, perm=[1, 0, 2]))
# The same weights, repacked beforehand. Accuracy level 1 keeps `x` in float32.
q8_0_matvec: |
  blocks = y.array.reshape(y.shape[0], -1, 34)
  steps = blocks[..., :2].copy().view("f2").astype("f4").ravel()
  sizes = {"K": x.shape[-1], "N": y.shape[0], "block_size": 32}
  product = ms.MatMulNBits(x, blocks[..., 2:] ^ 128, steps, bits=8, accuracy_level=1, **sizes)
q4_0_matvec: |
  blocks = y.array.reshape(y.shape[0], -1, 18)
  steps = blocks[..., :2].copy().view("f2").astype("f4").ravel()
  codes = np.concatenate([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], -1)
  sizes = {"K": x.shape[-1], "N": y.shape[0], "block_size": 32}
  product = ms.MatMulNBits(x, codes[..., ::2] | codes[..., 1::2] << 4, steps, bits=4, accuracy_level=1, **sizes)
