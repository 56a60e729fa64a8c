doc: Named lists of dtypes, and a highest rank.
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [common_ints, native_halves]}
max_rank: {default: 2, cpu: 9}
body: y = x
test:
  reference: y = x
  examples:
    - ranked(bfloat16([[[1]]])) == bfloat16([[[1]]])
    - ranked(uint8([[1]]), arch="ascend910") == uint8([[1]])
    - raises(ValueError, ranked(uint8([[[1]]]), arch="ascend910"))
    - raises(TypeError, ranked(bfloat16([1]), arch="ascend910"))
    - raises(TypeError, ranked(uint16([1])))
