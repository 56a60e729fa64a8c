# The looser spellings: any letter case, no brackets round a list, anchors and merges.
Doc: A point between `x` and `other`.
Archs: CPU, board_1
Inputs:
  <<: {x: &kind T}
  other: *kind
Attrs: {weight: Float = .5}
Outputs: {y: T}
Dtypes:
  T: DT_FLOAT, torch.float64
Promote: By Kind
Define:
  between(a, b, t): a + t * (b - a)
Body: y = between(x, other, weight) + fp32(0)
Test:
  Reference: y = x + weight * (other - x)
  Examples:
    - blend(float32([2]), float64([4])) == float64([3])
    - blend(float32([2]), 6, 0.25, arch="board") == float32([3])
    - raises(ValueError, blend(float32([2]), 6, arch="ascend950"))
