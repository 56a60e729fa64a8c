doc: |
  "Quotes", 'more', """three""", \n \N{x} {x} {{ x }} {% raw %} */ /* é # coding: latin-1 \
inputs: {on: I, no: I, größe: 'float32[1]'}
attrs:
  include: int = 1
  range: float = inf
  gamma: number = 2
  NamedTuple: bool = True
  lane: enum(a.b, no, c-d, 'e+') = no
outputs: {y1: I, count: I, index: I, tile: int8}
dtypes: {I: [float32]}
require:
  - check: include != 13
    error: |-
      "no" \n */ {{ {include} }} {% x %}
special:
  - when: |
      lane == 'c-d' or  # */ {{ "\ {% x %}
      lane == 'e+'
    body: |
      y1 = count = index = no  # */ {{ \
      tile = 2
body: |
  group = on * include
  block, t1 = group + gamma, min(no, range)
  π = block * größe
  y1 = π + t1 * NamedTuple
  count = on
  index = 1.5
  tile = lane == 'a.b'
test: {reference: pass, examples: [True]}
