doc: |
  One step of AdamW, which updates `param` and its moments `m` and `v` in place.

  `step` counts from 1, and the moments start as zeros. As in torch's `AdamW`, the weight decay is
  multiplied by `lr`, and `eps` is added after the second moment's bias is corrected. A 16-bit
  `param` may have float32 moments. The step is taken from the moments before they are rounded.

  A NaN or inf gradient makes its own element of `param` NaN. Empty arrays are left as they are.
archs: [cpu]
inputs: {param: T, grad: T, m: S, v: S}
attrs:
  step: int
  lr: float = 1e-3
  beta1: float = 0.9
  beta2: float = 0.999
  eps: float = 1e-8
  weight_decay: float = 0.01
updates: [param, m, v]
dtypes:
  T: [floats]
  S: [floats]
combinations:
  - {T: [float16, bfloat16, float32], S: float32}
  - {T: float16, S: float16}
  - {T: bfloat16, S: bfloat16}
  - {T: float64, S: float64}
integers: rounded
require:
  - check: step >= 1
    error: step counts from 1, got {step}
  - check: 0 <= beta1 < 1 and 0 <= beta2 < 1
    error: beta1 and beta2 must be at least 0 and below 1, got {beta1} and {beta2}
  - check: lr >= 0 and eps >= 0 and weight_decay >= 0
    error: lr, eps and weight_decay must not be negative, got {lr}, {eps} and {weight_decay}
define:
  # 1 - beta ** step, which would cancel for a beta near 1.
  unbiased(beta): -expm1(step * log(float64(beta)))
body: |
  m = fma(beta1, m, (1 - beta1) * grad)
  v = fma((1 - beta2) * grad, grad, beta2 * v)
  stride = cast_like(lr / unbiased(beta1), m)
  spread = fma(sqrt(v), cast_like(rsqrt(unbiased(beta2)), v), eps)
  param = fma(-stride, m / spread, param * (1 - lr * weight_decay))
test:
  reference: |
    one = np.longdouble(1)
    first, second = one * beta1, one * beta2
    mixed = abs(first * m) + abs((1 - first) * grad)
    m = first * m + (1 - first) * grad
    v = second * v + (1 - second) * grad**2
    spread = np.sqrt(v / (1 - second**step)) + eps
    stride = lr / (1 - first**step) / spread
    # A subnormal m has no more digits than the compute type gives it.
    reach = abs(param) + stride * np.maximum(mixed, smallest_normal(float64 if T == float64 else float32))
    param = param * (1 - one * lr * weight_decay) - stride * m
  domain:
    param: [-100, 100]
    grad: [-100, 100]
    m: [-100, 100]
    v: [0, 10000]
    step: [1, 5000]
    beta1: [0, 0.99]
    beta2: [0.5, 0.9995]
    lr: [1e-7, 0.1]
    eps: [1e-8, 1e-3]
    weight_decay: [0, 0.5]
  tolerance:
    - {outputs: [param], when: bits(T) == 16, ulp: 0.51, plus: "8 * ulp(reach, float32)"}
    - {outputs: [param], ulp: 8, scale: reach}
    - {outputs: [m], when: bits(S) == 16, ulp: 0.5, plus: "3 * ulp(mixed, float32)"}
    - {outputs: [m], ulp: 3, scale: mixed}
    - {when: bits(S) == 16, ulp: 0.501}
    - {ulp: 3}
  peers:
    numpy: |
      m *= beta1
      m += (1 - beta1) * grad
      v *= beta2
      v += (1 - beta2) * grad * grad
      param *= 1 - lr * weight_decay
      param -= lr / (1 - beta1**step) * m / (np.sqrt(v / (1 - beta2**step)) + eps)
    torch: |
      if param.dtype != m.dtype or not param.shape == grad.shape or not all(own.is_contiguous() for own in (param, grad, m, v)):
          raise NotImplementedError
      torch._fused_adamw_(
          [param], [grad], [m], [v], [], [torch.tensor(float(step))],
          lr=lr, beta1=beta1, beta2=beta2, weight_decay=weight_decay, eps=eps, amsgrad=False, maximize=False)
      param, m, v = param, m, v
  examples:
    - adamw_step(float32([1, 2]), float32([4, -8]), float32([0, 0]), float32([0, 0]), 1, 0.5, 0.5, 0.75, 0, 0.25)
      == (float32([0.375, 2.25]), float32([2, -4]), float32([4, 16]))
    - adamw_step(float64([1]), float64([2]), float64([1]), float64([1]), 2, 1, 0.5, 0.75, 0, 0)
      == (float64([0]), float64([1.5]), float64([1.75]))
    - raises(ValueError, adamw_step(float32([1]), float32([1]), float32([0]), float32([0]), 0))
