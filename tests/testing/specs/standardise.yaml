doc: Centre each row, divide it by its standard deviation, and gate it.
archs: [cpu]
inputs: {x: "T[..., n]", gate: "T[n]"}
attrs: {eps: float = 1e-5}
outputs: {y: T}
dtypes: {T: [float16, bfloat16, float32]}
axis: -1
body: |
  centred = x - reduce_sum(x) / count()
  y = centred / sqrt(reduce_sum(centred * centred) / count() + eps) * gate / (1 + exp(-gate))
test:
  reference: |
    def silu(v):
        return v / (1 + np.exp(-v))
    y = x - x.mean(-1, keepdims=True)
    y /= np.sqrt(np.var(x, axis=-1, keepdims=True) + eps)
    y *= silu(gate)
  tolerance: {ulp: 4}
  examples:
    - standardise(float32([1, 1]), float32([1, 1])) == float32([0, 0])
