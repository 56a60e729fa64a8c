inputs:
  x: float32[..., n]
  a: float32[m, n]
  ids: int32[m]
  w: float32[n] = None
attrs: {k: int = 1}
outputs:
  y: float32[..., n]
  z: float32[n]
body: |
  y[..., j] = x[j]
#! 15: x has leading axes | x[..., i]
  y[..., j] = a[j]
#! 15: a takes 2 subscripts
  y[..., j] = x[..., j / 2]
#! 22: a subscript must be an integer
  y[..., j] = x[..., 1:j]
#! 22: does not have slices
  y[..., j] = x
#! 15: this is a whole array | x[..., j]
  y[..., j] = a[ids, j]
#! 17: this is a whole array
  y[j] = 0
#! 3: these subscripts do not fit y | y[..., i]
  z[n] = 0
#! 5: n stands alone on the left | n + 0
  z[j] = x[..., j]
#! 3: z has no leading axes | +=
  z[j] = w[j]
#! 10: w is None in some calls
  z[j] = reduce_sum(a)
#! 10: its reductions take a generator
  z[j] = along((a[i, j] for i in range(m)), None)
#! 10: along would take in the leading axes | the axis -1
  z[j] = reduce_sum(a[i, j] for i in ids)
#! 38: a `for` runs over range
  z[j] = reduce_argmax(a[i, p] for i in range(m) for p in range(n))
#! 10: reduce_argmax takes one `for`
  a[i, j + 1] = 0
#! 8: unknown name 'j'
  a[i, 0] = 0
#! 3: a is no output | updates
  total = 0
  for i in range(m):
      total += a[i, 0]
#! 7: a `for` cannot change total | a reduction or a scan
  for i in range(m):
      z[j] *= a[i, j]
#! 7: a `for` writes with
  f[j] = a[0, j]
  y = along(f)
#! 7: f, which has no shape
  y = along(x, 0)
#! 7: along must work along a named axis
  y = along(x, k)
#! 7: known at build time
