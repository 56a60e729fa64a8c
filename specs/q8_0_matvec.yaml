doc: |
  `matvec(q8_0_dequant(y), x)`, without making the matrix.

  `x` is not quantized. The products are added in float32, in a fixed order. NaN spreads, and inf times
  zero gives NaN. An empty vector gives +0, and no vectors give an empty result.
archs: [cpu]
inputs:
  y: uint8[m, n // 32 * 34]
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
  step[i, b] = half_of(y[i, 34 * b], y[i, 34 * b + 1])
  term[..., i, b, k] = step[i, b] * int8(y[i, 34 * b + 2 + k]) * x[..., 32 * b + k]
  product[..., i] = reduce_sum(
      (term[..., i, b, k] for b in range(n // 32) for k in range(32)), accumulate=float32)
test:
  reference: |
    blocks = y.reshape(*y.shape[:-1], y.shape[-1] // 34, 34)
    step = decode((blocks[..., :1] + 256 * blocks[..., 1:2]).astype(np.uint16).view(np.float16), float16)
    values = (blocks[..., 2:] + 128) % 256 - 128
    weight = (step * values).reshape(m, n)
    product = x @ weight.T + 0
    magnitude = abs(x) @ abs(weight).T
  domain: {x: [-1e15, 1e15]}
  generate: |
    # One step in 32 would be NaN or inf, and so would the sum of every long row.
    y[:, 1::34] &= np.where(rng.random((m, 1)) < 0.9, 0xBF, 0xFF)
  tolerance: {ulp: 0.5, plus: "sum_error(magnitude, n, float32)"}
  peers:
    numpy: |
      blocks = np.ascontiguousarray(y).reshape(*y.shape[:-1], y.shape[-1] // 34, 34)
      step = blocks[..., :2].view("<f2").astype(np.float32)
      values = blocks[..., 2:].view(np.int8)
      product = x @ (step * values).reshape(len(y), x.shape[-1]).T
    torch: |
      blocks = y.unflatten(-1, (y.shape[-1] // 34, 34))
      step = (blocks[..., :1].short() | blocks[..., 1:2].short() << 8).view(torch.float16).float()
      values = blocks[..., 2:].view(torch.int8)
      product = F.linear(x, (step * values).flatten(-2))
  examples:
    - q8_0_matvec(uint8([[0x00, 0x40, 3, 0xFF] + [0] * 30, [0x00, 0x38] + [1] * 32]), float32([10, 1] + [0] * 29 + [4])) == float32([58, 7.5])
    - q8_0_matvec(uint8([[0x00, 0x3C, 1] + [0] * 31]), float32([[inf] + [0] * 31, [0] * 31 + [inf]])) == float32([[inf], [nan]])
    - q8_0_matvec(np.ones((2, 0), uint8), float32([])) == float32([0, 0])
    - raises(ValueError, q8_0_matvec(uint8([[0] * 34]), float32([1] * 64)))
    - raises(ValueError, q8_0_matvec(uint8([[0] * 34]), float32([1] * 33)))
