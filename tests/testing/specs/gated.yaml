inputs: {x: "T[..., n]"}
outputs: {y: T}
dtypes: {T: [float32]}
axis: -1
split: {x: [gate, up]}
require:
  - {check: x.ndim == 3 and n % 16 == 0, error: x must have rank 3 and rows of 16s}
body: y = gate * up
test:
  reference: y = np.prod(np.split(x, 2, axis=-1), axis=0)
  examples:
    - gated(np.ones((1, 1, 16), float32)) == np.ones((1, 1, 8), float32)
