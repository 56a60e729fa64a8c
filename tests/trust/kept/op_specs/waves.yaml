doc: Trigonometric and hyperbolic functions, roots, and random numbers.
inputs: {x: float64}
attrs: {seed: int = 0}
outputs: {angles: float64, areas: float64, rest: float64, word: uint32, chance: float32}
body: |
  angles = sin(x) + 2 * cos(x) + 3 * tan(x) + 4 * asin(x) + 5 * acos(x) + 6 * atan(x) + atan2(x, 2)
  areas = sinh(x) + 2 * cosh(x) + 3 * asinh(x) + 4 * acosh(x + 2) + 5 * atanh(x)
  rest = log10(x + 2) + 2 * cbrt(x) + 3 * hypot(x, 2) + 4 * lgamma(x + 4) + nextafter(x, 2)
  word = random_bits(seed, index())
  chance = random_uniform(seed, 3 * index())
test:
  reference: |
    angles = np.sin(x) + 2 * np.cos(x) + 3 * np.tan(x) + 4 * np.asin(x) + 5 * np.acos(x)
    angles = angles + 6 * np.atan(x) + np.atan2(x, 2)
    areas = np.sinh(x) + 2 * np.cosh(x) + 3 * np.asinh(x) + 4 * np.acosh(x + 2) + 5 * np.atanh(x)
    log_gamma = np.vectorize(math.lgamma, otypes=[float])(x + 4)
    rest = np.log10(x + 2) + 2 * np.cbrt(x) + 3 * np.hypot(x, 2) + 4 * log_gamma + x
    place = np.arange(x.size).reshape(x.shape)
    word, chance = random_bits(seed, place), random_uniform(seed, 3 * place)
  domain: {x: [0.125, 0.875], seed: [-9000000000000, 9000000000000]}
  tolerance: {outputs: [angles, areas, rest], ulp: 16}
  examples:
    - waves(float64([0, 0, 0, 0])).word == uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])
    - waves(float64([0, 0])).chance == float32([0x6627E8 / 2**24, 0x9B00DB / 2**24])
