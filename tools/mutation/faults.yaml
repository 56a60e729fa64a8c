# Faults planted in a copy of one of the runtime's headers, or in the `kernel` that is generated.
# `pattern` is a regular expression, which must match. `ops` has the suites that must notice, each
# with a pattern for the titles of the kernels that get the fault.

short tail:
  file: kernel
  pattern: 'blocks = tile\.blocks'
  replacement: blocks = tile.blocks - (tile.valid < LANES)
  ops: {maximum: float32, sum: T = float32}

wrong tie:
  file: og_formats.h
  pattern: '0x7FFF \+ \(bits >> 16 & 1\)'
  replacement: '0x8000'
  ops: {multiply: bfloat16}

dropped NaN:
  file: og_arithmetic.h
  pattern: 'return OG_FLOAT_MIN\(T, a, b\);'
  replacement: 'return b != b ? a : OG_FLOAT_MIN(T, a, b);'
  ops: {minimum: float32, amax: float32}

flushed subnormal:
  file: og_formats.h
  pattern: 'og_float32_from_bits\(\(uint32_t\)code << 16\)'
  replacement: 'og_float32_from_bits((uint32_t)(code & 0x7F80 ? code : code & 0x8000) << 16)'
  ops: {sqrt: bfloat16}

double rounding:
  file: og_rounding.h
  pattern: '(og_float64_to_odd_float32\(double v, int32_t keep_range\) \{)'
  replacement: '\1 return (float)v;'
  ops: {cast: 'D = bfloat16, .*x = float64'}

naive sum:
  file: kernel
  pattern: 'og_add_values\((\w+), &(\w+)\[0\]\)'
  replacement: 'for lane in range(LANES): \1[lane] = <float32>(\1[lane] + \2[lane])'
  ops: {sum: T = float32}
