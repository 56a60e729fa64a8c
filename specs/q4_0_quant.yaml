doc: |
  Quantize to GGUF's Q4_0: each 32 elements of the last axis become a float16 step and 32 four-bit codes.

  The step is the block's first element of the largest magnitude, over -8, and takes the first two of
  its 18 bytes, low byte first. A code is `x * (1 / step) + 8.5` in float32, truncated and at most 15.
  The low halves of the other bytes hold the first 16 codes, and the high halves the rest. A NaN makes
  its block's step NaN. An inf makes it infinite, as does a magnitude of 524160 or more, and the block
  then comes back as inf and NaN. An empty axis has no blocks.
archs: [cpu]
inputs:
  x: T[..., n]
outputs:
  y: uint8[..., n // 32 * 18]
dtypes:
  T: [floats]
require:
  - check: n % 32 == 0
    error: the last axis of x must be a multiple of 32 long, got {n}
define: |
  from q8_0_quant import half_bits
body: |
  value[..., b, k] = float32(x[..., 32 * b + k])
  amax[..., b] = reduce_max(abs(value[..., b, k]) for k in range(32))
  # Twice the first position that has it, plus the sign there.
  first[..., b] = reduce_min(
      int32(2 * k) | int32(signbit(value[..., b, k])) if abs(value[..., b, k]) == amax[..., b] else 64
      for k in range(32))
  step[..., b] = amax[..., b] * (0.125 if first[..., b] & 1 == 1 else -0.125)
  # A step too small to invert is stored as 0, and its codes are 0, as those of NaN are.
  inverse[..., b] = 0 if step[..., b] == 0 else nan if isinf(1 / step[..., b]) else 1 / step[..., b]
  code[..., b, k] = min(uint8(value[..., b, k] * inverse[..., b] + 8.5), 15)
  for b in range(n // 32):
      y[..., 18 * b] = half_bits(step[..., b])
      y[..., 18 * b + 1] = half_bits(step[..., b]) >> 8
      for k in range(16):
          y[..., 18 * b + 2 + k] = code[..., b, k] | code[..., b, k + 16] << 4
test:
  reference: |
    blocks = rounded(x, float32).reshape(*x.shape[:-1], n // 32, 32)
    step = rounded(np.take_along_axis(blocks, abs(blocks).argmax(-1, keepdims=True), -1) / -8, float32)
    scaled = rounded(blocks * np.where(step == 0, 0, rounded(1 / step, float32)), float32)
    codes = np.where(np.isfinite(scaled), np.minimum(rounded(scaled + 8.5, float32) // 1, 15), 0)
    half = np.where(np.isnan(step), 0x7E00, round_to(step, float16).view(np.uint16))
    parts = half % 256, half // 256, codes[..., :16] + 16 * codes[..., 16:]
    y = np.concatenate(parts, -1).reshape(*x.shape[:-1], n // 32 * 18)
  peers:
    numpy: |
      blocks = x.astype(np.float32, copy=False).reshape(*x.shape[:-1], x.shape[-1] // 32, 32)
      step = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1) / -8
      scaled = blocks * np.where(step == 0, 0, 1 / step)
      scaled += 8.5
      codes = np.minimum(scaled.astype(np.uint8), 15)
      parts = step.astype("<f2").view(np.uint8), codes[..., :16] | codes[..., 16:] << 4
      y = np.concatenate(parts, -1).reshape(*x.shape[:-1], x.shape[-1] // 32 * 18)
    torch: |
      blocks = x.float().unflatten(-1, (x.shape[-1] // 32, 32))
      step = blocks.gather(-1, blocks.abs().argmax(-1, keepdim=True)) / -8
      codes = (blocks * torch.where(step == 0, 0, 1 / step)).add_(8.5).to(torch.uint8).clamp_max_(15)
      half = step.half().view(torch.int16)
      parts = half, half >> 8, codes[..., :16] | codes[..., 16:] << 4
      y = torch.cat([own.to(torch.uint8) for own in parts], -1).flatten(-2)
  examples:
    - q4_0_quant(float32([-16, 16, 3] + [0] * 13 + [-5] + [0] * 15)) == uint8([0x00, 0x40, 0x60, 0x8F, 0x8A] + [0x88] * 13)
    - q4_0_quant(float32([16, -16] + [0] * 30)) == uint8([0x00, 0xC0, 0x80, 0x8F] + [0x88] * 14)
    - q4_0_quant(float16([0] * 32)) == uint8([0x00, 0x80] + [0x88] * 16)
    - q4_0_quant(float32([[1, nan] + [1] * 30, [inf] + [1] * 31])) == uint8([[0x00, 0x7E] + [0] * 16, [0x00, 0xFC, 0x80] + [0x88] * 15])
    - raises(ValueError, q4_0_quant(float32([1] * 48)))
