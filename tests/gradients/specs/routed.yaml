inputs: {logits: "float32[..., n]", gain: "float32[n]"}
attrs: {k: int}
outputs: {weights: "float32[..., k]", experts: "int64[..., k]"}
grad: [logits, gain]
body: weights, experts = topk(softmax(reversed_gradient(logits, gain)), k)
