doc: A body that reads nothing.
attrs: {size: int}
outputs: {sevens: "float16[size]", large: "float32[size]", mask: "uint64[size]"}
body: |
  sevens = 7
  large = (1 << 100) + (1 << 76) + 1
  chosen = largest(uint64) if size > 2 else 0
  mask = chosen
test: {reference: pass, examples: [True]}
