# The `gguf` package's own functions for its formats.

q8_0_quant: gguf.quantize(x, gguf.GGMLQuantizationType.Q8_0)
q4_0_quant: gguf.quantize(x, gguf.GGMLQuantizationType.Q4_0)
q8_0_dequant: gguf.dequantize(y, gguf.GGMLQuantizationType.Q8_0).astype(D, copy=False)
q4_0_dequant: gguf.dequantize(y, gguf.GGMLQuantizationType.Q4_0).astype(D, copy=False)
q8_0_matvec: x @ gguf.dequantize(y, gguf.GGMLQuantizationType.Q8_0).T
q4_0_matvec: x @ gguf.dequantize(y, gguf.GGMLQuantizationType.Q4_0).T
