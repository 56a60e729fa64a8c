# The families of the library's ops, and the cases of the published run.

# An op that is not named here gets its family from its signature (see selection.py).
families:
  maps: [swiglu]
  norms: [add_rms_norm, group_norm, layer_norm, rms_norm]
  softmax: [log_softmax, logsumexp, softmax]
  sorting: [sort, topk, unique2]
  quantizers: [
    block_dequant, block_quant, dequantize_linear, dynamic_dequant, dynamic_quant, mx_dequant,
    mx_quant, nvfp4_dequant, nvfp4_quant, pack4, q4_0_dequant, q4_0_quant, q8_0_dequant,
    q8_0_quant, quant_max, quantize_linear, unpack4,
  ]
  models: [adamw_step, cross_entropy, dropout, moe_gate, rope, rope_table]

# Every op runs in its first dtype at each size. These dtypes and variants are added, at the two
# larger sizes, for ops that stand for their kind and for those that a peer has beaten.
further:
  bfloat16: [
    add, exp, gelu, silu_mul, sum, softmax, rms_norm, layer_norm, sort, dynamic_quant, mx_quant,
    rope, cross_entropy, matvec, decode_attention,
  ]
  float16: [abs, tanh, mean, unique2]
  float64: [add, exp, sum, cumsum, softmax, layer_norm, sort]
  int64: [add, floor_divide, sum, sort, unique2, arange]
  out: [add, exp]
  axis-0: [sum, mean, amax, argmax, cumsum, softmax]
  rows-16: [sum, amax, softmax, rms_norm]
  rows-65536: [softmax, cumsum]
  whole: [sum, amax]
  whole-transposed: [sum]
  transposed: [add]
  broadcast: [add]
  scalar: [multiply]
  mixed: [add]
  tanh: [gelu]
  to-int32: [cast]
  to-int8: [dynamic_quant]
  experts: [topk]
  one-token: [rope]
  streamed: [matvec, q8_0_matvec, q4_0_matvec]
