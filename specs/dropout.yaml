doc: |
  Zeroes each element with probability `p`, divides the others by `1 - p`, and says which it kept.

  An element is kept where `random_uniform(seed, place) >= p`, its place being counted in C order.
  So a seed gives the same mask for any layout, dtype and number of threads. A dropped element is
  +0, even if it was NaN or inf. With `p=1` all are dropped. Empty input gives empty results.
archs: [cpu]
inputs: {x: T}
attrs: {p: float, seed: int}
outputs: {y: T, mask: bool}
grad: [x]
dtypes: {T: [floats]}
require:
  - check: 0 <= p <= 1
    error: p must be from 0 to 1, got {p}
body: |
  # The draws are multiples of 2^-24, so this float32 parts them just where p does.
  least = float32(ceil(float64(p) * 2**24) / 2**24)
  mask = random_uniform(seed, index()) >= least
  y = x * (1 / (1 - p)) if mask else 0
test:
  reference: |
    mask = np.float64(random_uniform(seed, np.arange(x.size))).reshape(x.shape) >= p
    y = np.where(mask, x / (1 - np.longdouble(p)), 0)
  domain: {p: [0, 1], seed: [-1000000000000, 1000000000000]}
  tolerance:
    - {when: bits(T) == 16, ulp: 0.501}
    - {when: T == float32, ulp: 1.5}
    - {ulp: 2.5}
  cases:
    - dropout(float32(np.arange(1000)), 0.1, 2**64 - 1)
  examples:
    # Philox4x32-10 of a zero key and counter is 6627e8d5 e169c58d bc57ac4c 9b00dbd8.
    - dropout(float32([nan, 1, 2, 3]), 0.5, 0) == (float32([0, 2, 4, 6]), bool([0, 1, 1, 1]))
    - dropout(float16([[1, 2], [3, 4]]), 0.75, 0) == (float16([[0, 8], [0, 0]]), bool([[0, 1], [0, 0]]))
    - dropout(float32([inf]), 0x6627e8 / 2**24, 0) == (float32([inf]), bool([1]))
    - dropout(float32([inf]), 0x6627e8 / 2**24 + 2.0**-40, 0) == (float32([0]), bool([0]))
    - dropout(float32([inf, -1]), 1, 5) == (float32([0, 0]), bool([0, 0]))
    - dropout(float32([inf, -1]), 0, 5) == (float32([inf, -1]), bool([1, 1]))
    - raises(ValueError, dropout(float32([1]), 1.5, 0))
