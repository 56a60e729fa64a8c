doc: |
  For each row of `logits`, `-log_softmax(row)[label]`, as float32, or float64 for float64.

  `label_smoothing` gives that share of the loss to the mean over all labels. A row whose label is
  `ignore_index` gives +0, whatever it holds. Any other label outside the row raises an IndexError. A
  row that holds NaN or +inf, or only -inf, gives NaN. -inf gives inf at the label, and with smoothing
  anywhere. No rows give an empty result.
archs: [cpu]
inputs:
  logits: T[..., n]
  labels: I[...]
attrs:
  ignore_index: int = -100
  label_smoothing: float = 0
outputs:
  loss: R[...]
grad: [logits]
dtypes:
  T: [floats]
  I: [int32, int64]
  R: float64 if T == float64 else float32
require:
  - check: 0 <= label_smoothing <= 1
    error: label_smoothing must be from 0 to 1, got {label_smoothing}
body: |
  top = stop_gradient(reduce_max(logits[..., k] for k in range(n)))
  total = reduce_sum((float64(exp(logits[..., k] - top)) for k in range(n)), compensate=T == float64)
  loss = 0 if int64(labels) == ignore_index else float64(top) - logits[..., labels] + log(total)
special:
  - when: label_smoothing != 0
    body: |
      top = stop_gradient(reduce_max(logits[..., k] for k in range(n)))
      total = reduce_sum((float64(exp(logits[..., k] - top)) for k in range(n)), compensate=T == float64)
      below[..., k] = float64(top) - logits[..., k]
      spread = reduce_sum((below[..., k] for k in range(n)), compensate=T == float64) / n
      smoothed = (1 - label_smoothing) * below[..., labels] + label_smoothing * spread
      loss = 0 if int64(labels) == ignore_index else smoothed + log(total)
test:
  reference: |
    counts = labels != ignore_index
    checked(labels[counts], n)
    below = np.max(logits, -1, keepdims=True, initial=-inf) - logits.astype(np.longdouble)
    log_sum = np.log(accurate_sum(np.exp(-below), -1, True))
    each = below + log_sum
    loss = np.where(np.arange(n) == labels[..., None], each, 0).sum(-1)
    if label_smoothing:
        loss = (1 - np.longdouble(label_smoothing)) * loss + label_smoothing * accurate_sum(each, -1) / n
    loss = np.where(counts, loss, 0)
    # Each power but the peak's is rounded, and so is its distance; their sum is a float64.
    moved = np.nan_to_num(np.exp(-each) * (2 + below) * (below > 0)).sum(-1)
    slack = counts * (moved * ulp(0.5, R) + 2.0**-53 * (2 if T == float64 else n))
  textbook: |
    shifted = logits - np.max(logits, -1, keepdims=True, initial=-inf)
    each = np.log(np.sum(np.exp(shifted), -1, keepdims=True)) - shifted
    loss = np.sum(np.where(np.arange(n) == labels[..., None], each, 0), -1)
    if label_smoothing:
        loss = (1 - label_smoothing) * loss + label_smoothing * np.mean(each, -1)
    loss = np.where(labels == ignore_index, 0, loss)
  domain:
    logits: [-1e300, 1e300]
    labels: [0, n - 1]
    ignore_index: [-100, n]
    label_smoothing: [0, 1]
  generate: labels = np.where(rng.random(labels.shape) < 0.2, ignore_index, labels)
  tolerance:
    - {when: T == float64, ulp: 4, plus: slack}
    - {ulp: 0.501, plus: slack}
  backward:
    examples:
      - cross_entropy_backward(float32([4, 4]), float32([[7, -inf, 7], [1, 2, 3]]), int64([0, -100])) == [[-2, 0, 2], [0, 0, 0]]
  peers:
    numpy: |
      labels = np.broadcast_to(labels, np.broadcast_shapes(logits.shape[:-1], labels.shape))
      logits, counts = np.broadcast_to(logits, (*labels.shape, logits.shape[-1])), labels != ignore_index
      shifted = np.subtract(logits, logits.max(-1, keepdims=True), dtype=R)
      picked = np.take_along_axis(shifted, (labels * counts)[..., None], -1)[..., 0]
      if label_smoothing:
          picked = (1 - label_smoothing) * picked + label_smoothing * shifted.mean(-1)
      loss = np.where(counts, np.log(np.exp(shifted, out=shifted).sum(-1)) - picked, 0)
    torch: |
      shape = torch.broadcast_shapes(logits.shape[:-1], labels.shape)
      logits, labels = logits.expand(*shape, -1), labels.expand(shape)
      rows, targets = logits.reshape(labels.numel(), logits.shape[-1]).to(R), labels.reshape(-1).long()
      loss = F.cross_entropy(
          rows, targets, ignore_index=ignore_index, reduction="none", label_smoothing=label_smoothing
      ).reshape(labels.shape)
    jax: |
      labels = jnp.broadcast_to(labels, jnp.broadcast_shapes(logits.shape[:-1], labels.shape))
      logits = jnp.broadcast_to(logits, (*labels.shape, logits.shape[-1]))
      counts, each = labels != ignore_index, -jax.nn.log_softmax(logits.astype(R))
      loss = jnp.take_along_axis(each, (labels * counts)[..., None], -1)[..., 0]
      if label_smoothing:
          loss = (1 - label_smoothing) * loss + label_smoothing * each.mean(-1)
      loss = jnp.where(counts, loss, 0)
  cases:  # Each power but the peak's is lost if it is added to 1 alone.
    - cross_entropy(float64([0] + [-37.5] * 4095), int64(0))
    - cross_entropy(float64([0] + [-37.5] * 4095), int64(0), label_smoothing=2.0**-60)
  examples:
    - cross_entropy(float32([[0, math.log(3)], [50, -50]]), int64([1, -100])) == float32([0.28768207, 0])
    - cross_entropy(float32([[0, math.log(3)], [50, -50]]), int64([1, -100]), label_smoothing=0.5) == float32([0.56233514, 0])
    - cross_entropy(bfloat16([[0, -inf], [0, -inf], [inf, 0], [nan, 0]]), int32([0, 1, 1, -100])) == float32([0, inf, nan, 0])
    - cross_entropy(float64([[1, 1], [1, 1]]), int32([0, 1]), ignore_index=1) == float64([0.6931471805599453, 0])
    - cross_entropy(np.zeros((1, 0), float32), int32([-100])) == float32([0])
    - raises(IndexError, cross_entropy(float32([[1, 2]]), int64([-1])))
    - raises(IndexError, cross_entropy(float32([[1, 2]]), int64([2])))
    - raises(ValueError, cross_entropy(float32([[1, 2]]), int64([0]), label_smoothing=1.5))
