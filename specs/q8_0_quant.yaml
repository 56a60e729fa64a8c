doc: |
  Quantize to GGUF's Q8_0: each 32 elements of the last axis become a float16 step and 32 int8 values.

  The step is the block's largest magnitude over 127, and takes the first two of its 34 bytes, low byte
  first. A value is `x * (1 / step)` in float32, with ties rounded away from 0. A block with a NaN or an
  inf has that as its step, and values of 0; so it comes back as NaN. A step of 65520 or more is
  stored as inf. An empty axis has no blocks.
archs: [cpu]
inputs:
  x: T[..., n]
outputs:
  y: uint8[..., n // 32 * 34]
dtypes:
  T: [floats]
require:
  - check: n % 32 == 0
    error: the last axis of x must be a multiple of 32 long, got {n}
define: |
  def half_bits(step):
      # A NaN's payload could vary with the ISA.
      return 0x7E00 if isnan(step) else bitcast(float16(step), uint16)
body: |
  value[..., b, k] = float32(x[..., 32 * b + k])
  step[..., b] = reduce_max(abs(value[..., b, k]) for k in range(32)) / 127
  inverse[..., b] = 0 if isinf(1 / step[..., b]) else 1 / step[..., b]
  for b in range(n // 32):
      y[..., 34 * b] = half_bits(step[..., b])
      y[..., 34 * b + 1] = half_bits(step[..., b]) >> 8
      for k in range(32):
          y[..., 34 * b + 2 + k] = cast(value[..., b, k] * inverse[..., b], int8, round="round")
test:
  reference: |
    blocks = rounded(x, float32).reshape(*x.shape[:-1], n // 32, 32)
    step = rounded(abs(blocks).max(-1, keepdims=True) / 127, float32)
    scaled = rounded(blocks * rounded(1 / step, float32), float32)
    values = np.where(np.isfinite(scaled), np.trunc(scaled + np.copysign(0.5, scaled)), 0)
    half = np.where(np.isnan(step), 0x7E00, round_to(step, float16).view(np.uint16))
    y = np.concatenate([half % 256, half // 256, values % 256], -1).reshape(*x.shape[:-1], n // 32 * 34)
  peers:
    numpy: |
      blocks = x.astype(np.float32, copy=False).reshape(*x.shape[:-1], x.shape[-1] // 32, 32)
      step = np.abs(blocks).max(-1, keepdims=True) / 127
      scaled = blocks * np.where(step == 0, 0, 1 / step)
      scaled += np.copysign(np.float32(0.49999997), scaled)
      parts = step.astype("<f2").view(np.uint8), scaled.astype(np.int8).view(np.uint8)
      y = np.concatenate(parts, -1).reshape(*x.shape[:-1], x.shape[-1] // 32 * 34)
    torch: |
      blocks = x.float().unflatten(-1, (x.shape[-1] // 32, 32))
      step = blocks.abs().amax(-1, keepdim=True) / 127
      scaled = blocks * torch.where(step == 0, 0, 1 / step)
      values = (scaled + 0.49999997 * scaled.sign()).to(torch.int8)
      half = step.half().view(torch.int16)
      y = torch.cat([own.to(torch.uint8) for own in (half, half >> 8, values)], -1).flatten(-2)
  examples:
    - q8_0_quant(float32([-254, 5, -1, 0.9] + [0] * 28)) == uint8([0x00, 0x40, 0x81, 3, 0xFF, 0] + [0] * 28)
    - q8_0_quant(float16([0] * 32)) == uint8([0] * 34)
    - q8_0_quant(float32([[nan] + [1] * 31, [-inf] + [1] * 31])) == uint8([[0x00, 0x7E] + [0] * 32, [0x00, 0x7C] + [0] * 32])
    - raises(ValueError, q8_0_quant(float32([1] * 48)))
