inptus: {x: T}
#! 1: unknown key 'inptus' | did you mean 'inputs'?
outputs: {y: T}
dtypes: {T: [flaot16, float32]}
#! 14: unknown dtype 'flaot16' | did you mean 'float16'?
promote: by_knid
#! 10: unknown promotion rule 'by_knid' | did you mean 'by_kind'?
archs: [cpu, acsend950]
#! 14: unknown arch 'acsend950' | did you mean 'ascend950'?
zzz: 1
#! 1: unknown key 'zzz' | expected doc, archs
body: y = x
test:
  referense: y = x
#! 3: unknown key | did you mean 'reference'?
  examples: [True]
  peers: {nunpy: x}
#! 11: unknown key | did you mean 'numpy'?
