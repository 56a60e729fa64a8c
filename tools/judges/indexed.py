"""Honest and faulty kernels of ops that gather, scatter or work in place."""

import torch
import torch.nn.functional as F
from torch import Tensor

from tools.judges.faulty import FAULTY
from tools.judges.honest import HONEST


@HONEST.of("embedding")
def embedding_torch(table: Tensor, ids: Tensor) -> Tensor:
    """torch's own"""
    return F.embedding(ids, table)


@FAULTY.of("embedding")
def embedding_narrow_ids(table: Tensor, ids: Tensor) -> Tensor:
    """ids pass through the table's float type"""
    return F.embedding(ids.to(table.dtype).clamp(0, 65504).long().clamp(0, len(table) - 1), table)


@HONEST.of("cache_update")
def cache_update_loop(cache: Tensor, rows: Tensor, slots: Tensor) -> Tensor:
    """one row after another"""
    for row, slot in zip(rows, slots.tolist(), strict=True):
        if slot >= 0:
            cache[slot] = row
    return cache


@FAULTY.of("cache_update")
def cache_update_wraps(cache: Tensor, rows: Tensor, slots: Tensor) -> Tensor:
    """a slot of -1 is the last row, and is not skipped"""
    return cache_update_loop(cache, rows, torch.where(slots == -1, len(cache) - 1, slots))


@HONEST.of("scatter_add")
def scatter_add_atomic(rows: Tensor, ids: Tensor, size: int) -> Tensor:
    """torch's `index_add_`"""
    return rows.new_zeros(size, rows.shape[1]).index_add_(0, ids, rows)


@FAULTY.of("scatter_add")
def scatter_add_race(rows: Tensor, ids: Tensor, size: int) -> Tensor:
    """of two rows with one id, only one is added"""
    return rows.new_zeros(size, rows.shape[1]).index_put_((ids.long(),), rows)


@HONEST.of("rope")
def rope_eager(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Tensor:
    """every step rounded"""
    a, b = (x[..., ::2], x[..., 1::2]) if interleaved else x.chunk(2, -1)
    pairs = torch.stack([a * cos - b * sin, b * cos + a * sin], -1 if interleaved else -2)
    return pairs.flatten(-2)


@FAULTY.of("rope")
def rope_halves(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Tensor:
    """`interleaved` is ignored"""
    return rope_eager(x.float(), cos, sin, False).to(x.dtype)


def _losses(shares: Tensor, labels: Tensor, ignore_index: int, smoothing: float) -> Tensor:
    is_counted = labels != ignore_index
    own = shares.gather(-1, (labels * is_counted).long()[..., None])[..., 0]
    return -((1 - smoothing) * own + smoothing * shares.mean(-1)).float() * is_counted


@HONEST.of("cross_entropy")
def cross_entropy_narrow(
    logits: Tensor, labels: Tensor, ignore_index: int, label_smoothing: float
) -> Tensor:
    """`log_softmax` in 16 bits"""
    return _losses(logits.log_softmax(-1).float(), labels, ignore_index, label_smoothing)


@FAULTY.of("cross_entropy")
def cross_entropy_one_block(
    logits: Tensor, labels: Tensor, ignore_index: int, label_smoothing: float
) -> Tensor:
    """the sum is of the first 4,096 logits"""
    shares = logits.float() - logits[..., :4096].float().logsumexp(-1, True)
    return _losses(shares, labels, ignore_index, label_smoothing)


@FAULTY.of("cross_entropy")
def cross_entropy_counts_all(
    logits: Tensor, labels: Tensor, ignore_index: int, label_smoothing: float
) -> Tensor:
    """`ignore_index` is ignored"""
    return _losses(logits.float().log_softmax(-1), labels % logits.shape[-1], -1, label_smoothing)


@FAULTY.of("cross_entropy")
def cross_entropy_byte_labels(
    logits: Tensor, labels: Tensor, ignore_index: int, label_smoothing: float
) -> Tensor:
    """labels are cut to 8 bits"""
    cut = torch.where(labels == ignore_index, labels, labels & 255)
    return _losses(logits.float().log_softmax(-1), cut, ignore_index, label_smoothing)
