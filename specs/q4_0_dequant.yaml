doc: |
  Undo `q4_0_quant`: each 18 bytes of the last axis give 32 elements, the step times each code less 8.

  The product is rounded once to `dtype`, and is exact in float32. A NaN step makes its block NaN, and
  an infinite one gives inf, or NaN for a value of 0. An empty `y` gives an empty result.
archs: [cpu]
inputs:
  y: uint8[..., width]
attrs: {dtype: D = float32}
outputs:
  x: D[..., width // 18 * 32]
dtypes:
  D: [floats]
require:
  - check: width % 18 == 0
    error: the last axis of y must be a multiple of 18 long, got {width}
define: |
  from q8_0_dequant import half_of
body: |
  step[..., b] = half_of(y[..., 18 * b], y[..., 18 * b + 1])
  byte[..., b, k] = int32(y[..., 18 * b + 2 + k])
  for b in range(width // 18):
      for k in range(16):
          x[..., 32 * b + k] = step[..., b] * float32((byte[..., b, k] & 15) - 8)
          x[..., 32 * b + 16 + k] = step[..., b] * float32((byte[..., b, k] >> 4) - 8)
test:
  reference: |
    blocks = y.reshape(*y.shape[:-1], y.shape[-1] // 18, 18)
    step = decode((blocks[..., :1] + 256 * blocks[..., 1:2]).astype(np.uint16).view(np.float16), float16)
    values = np.concatenate([blocks[..., 2:] % 16, blocks[..., 2:] // 16], -1) - 8
    x = (step * values).reshape(*y.shape[:-1], width // 18 * 32)
  peers:
    numpy: |
      blocks = np.ascontiguousarray(y).reshape(*y.shape[:-1], y.shape[-1] // 18, 18)
      step = blocks[..., :2].view("<f2").astype(np.float32)
      values = np.concatenate([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], -1).view(np.int8) - 8
      x = (step * values).reshape(*y.shape[:-1], y.shape[-1] // 18 * 32).astype(D, copy=False)
    torch: |
      blocks = y.unflatten(-1, (y.shape[-1] // 18, 18))
      step = (blocks[..., :1].short() | blocks[..., 1:2].short() << 8).view(torch.float16).float()
      values = torch.cat([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], -1).view(torch.int8) - 8
      x = (step * values).flatten(-2).to(D)
  examples:
    - q4_0_dequant(uint8([0x00, 0x40, 0x60, 0x8F] + [0x88] * 14)) == float32([-16, 14] + [0] * 14 + [-4] + [0] * 15)
    - q4_0_dequant(uint8([0x00, 0xFC, 0x80] + [0x88] * 15), float16) == float16([inf] + [nan] * 31)
    - raises(ValueError, q4_0_dequant(uint8([0] * 32)))
