# The ops as loops for numba, which `python -m benchmarks --project` races beside the specs' peers.

add_norm_quant:
  peers:
    numba: |
      rows, n = x.shape
      y, scale = np.empty(x.shape, np.uint8), np.empty(rows, np.float32)
      total = np.empty(x.shape, x.dtype)
      for i in numba.prange(rows):
          squares, peak = np.float32(0), np.int32(0)
          for j in range(n):
              value = x[i, j] + residual[i, j]
              total[i, j] = value
              squares += value * value
              # Magnitudes order as their bits do, and a maximum of integers is vectorised.
              peak = np.int32(max(peak, np.float32(abs(value * weight[j])).view(np.int32)))
          root = np.float32(np.sqrt(squares / n + eps))
          step = np.float32(max(np.int32(peak).view(np.float32) / root / 448, 2.0**-20))
          scale[i], factor = step, np.float32(1) / (root * step)
          for j in range(n):
              # numba has no fp8, so this rounds to the bits of float8_e4m3fn.
              scaled = total[i, j] * weight[j] * factor
              size = np.float32(min(abs(scaled), np.float32(448)))
              bits = size.view(np.int32)
              normal = np.int32(np.int32(bits + 0x7FFFF + (bits >> 20 & 1)) >> 20) - 960
              tiny = np.int32(np.rint(size * np.float32(512)))
              y[i, j] = (tiny if size < np.float32(2.0**-6) else normal) | (128 if scaled < 0 else 0)

bias_geglu:
  peers:
    numba: |
      rows, n = x.shape[0], x.shape[1] // 2
      y = np.empty((rows, n), x.dtype) if out is None else out
      for i in numba.prange(rows):
          for j in range(n):
              gate = x[i, j] + bias[j]
              share = np.float32(1) + math.erf(gate * np.float32(0.5**0.5))
              y[i, j] = np.float32(0.5) * gate * share * (x[i, n + j] + bias[n + j])

cumulative_share:
  peers:
    numba: |
      y = np.empty(x.shape, x.dtype) if out is None else out
      if axis != -1:
          raise NotImplementedError("this loop goes along the last axis")
      for i in numba.prange(x.shape[0]):
          running = np.float32(0)
          for j in range(x.shape[1]):
              running += abs(x[i, j])
              y[i, j] = running
          factor = np.float32(1) / running
          for j in range(x.shape[1]):
              y[i, j] *= factor
