doc: |
  Pack four-bit elements two to a byte along the last axis, the first in the low four bits.

  An odd length ends in four zero bits, and an empty one gives no bytes. Of an int8 or a uint8, which
  is how torch holds four-bit values, only the low four bits are kept. No such format has NaN or inf.
archs: [cpu]
inputs:
  x: T[..., n]
outputs:
  y: uint8[..., (n + 1) // 2]
dtypes:
  T: [int4, float4_e2m1fn, int8, uint8]
body: |
  code[..., k] = bitcast(x[..., k], uint8) & 15 if k < n else 0
  y[..., j] = code[..., 2 * j] | code[..., 2 * j + 1] << 4
test:
  reference: |
    if T == float4_e2m1fn:
        codes = np.searchsorted([0, 0.5, 1, 1.5, 2, 3, 4, 6], abs(x)) + 8 * np.signbit(x)
    else:
        codes = x % 16
    y = codes[..., ::2].copy()
    y[..., : n // 2] += 16 * codes[..., 1::2]
  peers:
    numpy: |
      codes = x.view(np.uint8)
      y = codes[..., ::2] & 15
      y[..., : x.shape[-1] // 2] |= codes[..., 1::2] << 4
    torch: |
      codes = x.view(torch.uint8)
      y = codes[..., ::2] & 15
      y[..., : x.shape[-1] // 2] |= codes[..., 1::2] << 4
  examples:
    - pack4(int4([1, -2, 7])) == uint8([0xE1, 0x07])
    - pack4(float4_e2m1fn([[0.5, -6], [-0.0, 3]])) == uint8([[0xF1], [0x58]])
    - pack4(int8([-1, 18])) == uint8([0x2F])
    - pack4(int4([[], []])).shape == (2, 0)
    - raises(TypeError, pack4(float32([1, 2])))
