inputs: {x: float64}
outputs: {y: float64}
grad: [x]
axis: -1
define:
  step(state, v): state * v + 1
body: y = square(scan(step, x, 2))
