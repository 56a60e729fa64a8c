"""A softmax in Triton, and the same kernel with a fault in its masking."""

import math

import torch
import triton
import triton.language as tl


@triton.jit
def _softmax(x, y, rows, n, ROWS: tl.constexpr, WIDTH: tl.constexpr, PADDING: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, WIDTH)[None, :]
    inside = (row < rows) & (column < n)
    values = tl.load(x + row * n + column, mask=inside, other=PADDING).to(tl.float32)
    power = tl.exp(values - tl.max(values, axis=1)[:, None])
    shares = power / tl.sum(power, axis=1)[:, None]
    tl.store(y + row * n + column, shares.to(y.dtype.element_ty), mask=inside)


def _launch(x, axis, padding):
    n = x.shape[-1]
    if axis % x.ndim != x.ndim - 1 or n > 65536:
        raise NotImplementedError("a row must be the last axis, and fit one block")
    y, rows, width = torch.empty_like(x), x.numel() // n, triton.next_power_of_2(n)
    together = max(4096 // width, 1)
    _softmax[(triton.cdiv(rows, together),)](x, y, rows, n, together, width, padding)
    return y


def softmax(x, axis):
    return _launch(x, axis, -math.inf)


def softmax_with_fault(x, axis):
    """The lanes past a row's end are loaded as 0, and so take part in its maximum and its sum."""
    return _launch(x, axis, 0.0)


@triton.jit
def _cast(x, y, size, WIDTH: tl.constexpr):
    place = tl.program_id(0).to(tl.int64) * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(x + place, mask=place < size)
    tl.store(y + place, values.to(y.dtype.element_ty), mask=place < size)


def cast(x, dtype, round_mode, saturate, src_dtype):
    """Triton's own conversion, and nothing else."""
    if round_mode not in (None, "rint") or saturate:
        raise NotImplementedError
    y = torch.empty_like(x, dtype=dtype)
    _cast[(triton.cdiv(x.numel(), 4096),)](x, y, x.numel(), 4096)
    return y
