attrs: {start: number, stop: number, step: number = 1, dtype: T = float32}
outputs: {y: "T[max(ceil((stop - start) / step), 0)]"}
dtypes: {T: [float32, float64]}
require:
  - {check: isfinite(start) and isfinite(stop) and isfinite(step) and step != 0, error: bad range}
body: y = fma(float64(index()), step, start)
special:
  - when: step == 17
    body: y = fma(float64(index()), 17, start)
test:
  reference: y = exact_fma(np.arange(max(math.ceil((stop - start) / step), 0)), step, start)
  domain: {start: [-1e6, 1e6], stop: [-1e6, 1e6], step: [-100, 100]}
  tolerance: {ulp: 1, scale: abs(start)}
  examples:
    - ramp(1, 4) == float32([1, 2, 3])
