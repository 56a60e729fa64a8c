doc: |
  `matvec(q4_0_dequant(y), x)`, without making the matrix.

  `x` is not quantized. The products are added in float32, in a fixed order. NaN spreads, and inf times
  zero gives NaN. An empty vector gives +0, and no vectors give an empty result.
archs: [cpu]
inputs:
  y: uint8[m, n // 32 * 18]
  x: float32[..., n]
outputs:
  product: float32[..., m]
grad: [x]
require:
  - check: n % 32 == 0
    error: the last axis of x must be a multiple of 32 long, got {n}
define: |
  from q8_0_dequant import half_of
body: |
  step[i, b] = half_of(y[i, 18 * b], y[i, 18 * b + 1])
  byte[i, b, k] = int32(y[i, 18 * b + 2 + k])
  low[..., i, b, k] = step[i, b] * float32((byte[i, b, k] & 15) - 8) * x[..., 32 * b + k]
  high[..., i, b, k] = step[i, b] * float32((byte[i, b, k] >> 4) - 8) * x[..., 32 * b + 16 + k]
  product[..., i] = reduce_sum(
      (low[..., i, b, k] + high[..., i, b, k] for b in range(n // 32) for k in range(16)),
      accumulate=float32)
test:
  reference: |
    blocks = y.reshape(*y.shape[:-1], y.shape[-1] // 18, 18)
    step = decode((blocks[..., :1] + 256 * blocks[..., 1:2]).astype(np.uint16).view(np.float16), float16)
    values = np.concatenate([blocks[..., 2:] % 16, blocks[..., 2:] // 16], -1) - 8
    weight = (step * values).reshape(m, n)
    product = x @ weight.T + 0
    magnitude = abs(x) @ abs(weight).T
  domain: {x: [-1e15, 1e15]}
  generate: |
    # One step in 32 would be NaN or inf, and so would the sum of every long row.
    y[:, 1::18] &= np.where(rng.random((m, 1)) < 0.9, 0xBF, 0xFF)
  tolerance: {ulp: 0.5, plus: "sum_error(magnitude, n, float32)"}
  peers:
    numpy: |
      blocks = np.ascontiguousarray(y).reshape(*y.shape[:-1], y.shape[-1] // 18, 18)
      step = blocks[..., :2].view("<f2").astype(np.float32)
      values = np.concatenate([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], -1).view(np.int8) - 8
      product = x @ (step * values).reshape(len(y), x.shape[-1]).T
    torch: |
      blocks = y.unflatten(-1, (y.shape[-1] // 18, 18))
      step = (blocks[..., :1].short() | blocks[..., 1:2].short() << 8).view(torch.float16).float()
      values = torch.cat([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], -1).view(torch.int8) - 8
      product = F.linear(x, (step * values).flatten(-2))
  examples:
    - q4_0_matvec(uint8([[0x00, 0x40, 0x6B] + [0x88] * 15, [0x00, 0x38] + [0x99] * 16]), float32([10] + [0] * 15 + [1] + [0] * 14 + [4])) == float32([56, 7.5])
    - q4_0_matvec(uint8([[0x00, 0x3C, 0x89] + [0x88] * 15]), float32([[inf] + [0] * 31, [0] * 31 + [inf]])) == float32([[inf], [nan]])
    - q4_0_matvec(np.ones((2, 0), uint8), float32([])) == float32([0, 0])
    - raises(ValueError, q4_0_matvec(uint8([[0] * 18]), float32([1] * 64)))
    - raises(ValueError, q4_0_matvec(uint8([[0] * 18]), float32([1] * 33)))
