doc: One number in each dtype but float32 and float64.
archs: [cpu]
inputs: {x: float32}
outputs:
  {truth: bool, a: int8, b: uint8, c: int16, d: uint16, e: int32, f: uint32, g: int64, h: uint64,
   i: float16, j: bfloat16, k: float8_e4m3fn, l: float8_e5m2, m: hifloat8, n: float8_e8m0fnu,
   o: float4_e2m1fn}
out: exact
body: |
  truth = a = b = c = d = e = f = g = h = i = j = k = l = n = o = x
  m = cast(int4(x), hifloat8, round=hybrid)
test:
  reference: truth = a = b = c = d = e = f = g = h = i = j = k = l = m = n = o = x
  cases: ["formats(float32([1, 2, 4]))"]
  examples:
    - formats(float32(3.75))[:9] == (True, 3, 3, 3, 3, 3, 3, 3, 3)
    - formats(float32(3.75))[9:13] == (3.75, 3.75, 3.75, 4)
    - formats(float32(3.75))[13:] == (hifloat8(3), float8_e8m0fnu(4), float4_e2m1fn(4))
