inputs: {x: float32}
outputs: {arms: float32, cut: float32, through: float32, helped: float32, kinks: float32, tail: float32}
grad: [x]
cython: |
  cdef float32 cubed(float32 v) noexcept nogil:
      return v * v * v
define:
  cubed_backward(grad, v): 3 * v * v * grad
body: |
  arms = log(x) if x > 0 else 3 * x
  cut = x * stop_gradient(x) + float32(int32(x))
  through = with_gradient_of(rint(x), x) + float16(x)
  helped = cubed(x)
  kinks = abs(x) + 2 * relu(x) + 4 * clamp(x, 0, 20) + 8 * max(x, 0) + 16 * logistic(x)
  tail = tanh(x)
