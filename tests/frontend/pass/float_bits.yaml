doc: A body that needs its input to be a float32, and so has no exact kernel.
archs: [cpu]
inputs: {x: T}
outputs: {y: int32}
promote: to_float
dtypes: {T: [float32]}
body: y = bitcast(x, int32) >> 23
test:
  reference: y = x.astype(np.float32).view(np.int32) >> 23
  examples: ["float_bits(int64([1])) == int32([127])"]
