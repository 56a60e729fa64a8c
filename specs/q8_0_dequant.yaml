doc: |
  Undo `q8_0_quant`: each 34 bytes of the last axis give 32 elements, the step times each int8.

  The product is rounded once to `dtype`, and is exact in float32. A NaN step makes its block NaN, and
  an infinite one gives inf, or NaN for a value of 0. An empty `y` gives an empty result.
archs: [cpu]
inputs:
  y: uint8[..., width]
attrs: {dtype: D = float32}
outputs:
  x: D[..., width // 34 * 32]
dtypes:
  D: [floats]
require:
  - check: width % 34 == 0
    error: the last axis of y must be a multiple of 34 long, got {width}
define: |
  def half_of(low, high):
      return bitcast(uint16(low) | uint16(high) << 8, float16)
body: |
  step[..., b] = half_of(y[..., 34 * b], y[..., 34 * b + 1])
  x[..., j] = step[..., j // 32] * int8(y[..., 34 * (j // 32) + 2 + j % 32])
test:
  reference: |
    blocks = y.reshape(*y.shape[:-1], y.shape[-1] // 34, 34)
    step = decode((blocks[..., :1] + 256 * blocks[..., 1:2]).astype(np.uint16).view(np.float16), float16)
    values = (blocks[..., 2:] + 128) % 256 - 128
    x = (step * values).reshape(*y.shape[:-1], width // 34 * 32)
  peers:
    numpy: |
      blocks = np.ascontiguousarray(y).reshape(*y.shape[:-1], y.shape[-1] // 34, 34)
      step = blocks[..., :2].view("<f2").astype(np.float32)
      values = blocks[..., 2:].view(np.int8)
      x = (step * values).reshape(*y.shape[:-1], y.shape[-1] // 34 * 32).astype(D, copy=False)
    torch: |
      blocks = y.unflatten(-1, (y.shape[-1] // 34, 34))
      step = (blocks[..., :1].short() | blocks[..., 1:2].short() << 8).view(torch.float16).float()
      values = blocks[..., 2:].view(torch.int8)
      x = (step * values).flatten(-2).to(D)
  examples:
    - q8_0_dequant(uint8([0x00, 0x40, 0x81, 3, 0x80] + [0] * 29)) == float32([-254, 6, -256] + [0] * 29)
    - q8_0_dequant(uint8([0x00, 0x7C, 0xFF] + [0] * 31), float16) == float16([-inf] + [nan] * 31)
    - raises(ValueError, q8_0_dequant(uint8([0] * 32)))
