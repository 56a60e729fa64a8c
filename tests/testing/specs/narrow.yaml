inputs: {x: T}
attrs: {dtype: D, mode: "enum(rint, floor) = rint"}
outputs: {y: D}
dtypes: {T: [bfloat16, float32], D: [float16, float8_e4m3fn]}
combinations: [{T: float32}, {D: float8_e4m3fn}]
body: y = cast(x, D, round=mode)
test:
  reference: y = round_to(x, D, mode)
  peers:
    numpy: |
      if mode != "rint":
          raise NotImplementedError
      y = x.astype(D)
    torch: |
      if mode != "rint":
          raise NotImplementedError
      dtype = dtype or D
      y = x.clamp(-largest(D), largest(D)).to(dtype)
  examples:
    - narrow(float32([2049]), float16) == float16([2048])
