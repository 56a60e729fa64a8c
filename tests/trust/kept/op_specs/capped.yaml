doc: Each element, but no more than `cap`.
archs: [cpu]
inputs: {x: T, cap: T}
outputs: {y: T}
promote: by_kind
integers: rounded
bounds: {cap: upper}
dtypes: {T: [int8, float32]}
body: y = x if is_exact(x) else min(x, cap)
test:
  reference: y = np.minimum(x, cap)
  examples:
    - capped(int8([100]), 300) == int8([100])
    - capped(int8([100]), 0.5) == float32([0.5])
