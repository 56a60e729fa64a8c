doc: One.
---
doc: Two.
#! 1: a second YAML document
