attrs: {shape: shape, value: number, dtype: D = float32}
outputs:
  y: D[*shape]
dtypes: {D: float32}
out: size
body: y = value
test:
  reference: y = np.full(shape, value)
  examples:
    - generator(1, 2) == float32([2])
