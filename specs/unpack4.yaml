doc: |
  Undo `pack4`: the `count` four-bit elements in each row of bytes, the low four bits first.

  `count` is twice the row's length, or one less; empty rows have 0. A uint8 result holds the codes,
  0 to 15. `y` may be a tensor of `torch.float4_e2m1fn_x2`. No four-bit format has NaN or inf.
archs: [cpu]
inputs:
  y: uint8[..., (count + 1) // 2]
packed: [y]
attrs: {dtype: D, count: int}
outputs:
  x: D[..., count]
dtypes:
  D: [int4, float4_e2m1fn, uint8]
require:
  - check: count >= 0
    error: count must not be negative, got {count}
body: x[..., j] = bitcast(y[..., j // 2] & 15 if j % 2 == 0 else y[..., j // 2] >> 4, D)
test:
  reference: |
    codes = np.stack([y % 16, y // 16], -1).reshape(*y.shape[:-1], 2 * y.shape[-1])[..., :count]
    sizes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    values = {"int4": np.r_[0:8, -8:0], "float4_e2m1fn": np.r_[sizes, -sizes], "uint8": np.r_[0:16]}
    x = values[D.name][codes]
  peers:
    numpy: |
      codes = np.empty((*y.shape[:-1], 2 * y.shape[-1]), np.uint8)
      np.bitwise_and(y, 15, out=codes[..., ::2])
      np.right_shift(y, 4, out=codes[..., 1::2])
      x = codes[..., :count].view(D)
    torch: torch.stack([y & 15, y >> 4], -1).flatten(-2)[..., :count].view(D)
  examples:
    - unpack4(uint8([0xE1, 0x07]), int4, 3) == int4([1, -2, 7])
    - unpack4(uint8([[0xF1], [0x58]]), float4_e2m1fn, 2) == float4_e2m1fn([[0.5, -6], [-0.0, 3]])
    - unpack4(uint8([0xE1]), uint8, 2) == uint8([1, 14])
    - raises(ValueError, unpack4(uint8([0xE1]), int4, 3))
    - raises(ValueError, unpack4(uint8([]), int4, -1))
