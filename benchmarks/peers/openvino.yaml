# Further forms for OpenVINO, in its own operators (`ov`), where ONNX has none that maps to them.

bitwise_left_shift: ov.bitwise_left_shift(x, other)
bitwise_right_shift: ov.bitwise_right_shift(x, other)
isfinite: ov.is_finite(x)
remainder: ov.floor_mod(x, other)
moe_combine: ov.embedding_bag_packed(rows, places, weights)
decode_attention: |
  (h, d), g = q.shape, keys.shape[1]
  past, stored = (
      ov.transpose(ov.unsqueeze(ov.slice(own, [0], [length], [1], [0]), 0), [0, 2, 1, 3])
      for own in (keys, values)
  )
  y = ov.scaled_dot_product_attention(ov.reshape(q, [1, g, h // g, d], False), past, stored)
