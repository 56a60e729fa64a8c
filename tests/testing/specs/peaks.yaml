inputs: {x: T}
attrs: {width: int = 32}
outputs: {peak: T}
dtypes: {T: [int16]}
axis: -1
block: width
body: peak = reduce_max(x, initial=0)
test:
  reference: |
    starts = np.arange(0, x.shape[-1], width)
    peak = np.maximum(np.maximum.reduceat(x, starts, axis=-1), 0)
  domain: {width: [1, 100]}
  examples:
    - peaks(int16([1, 5, -2]), 2) == int16([5, 0])
