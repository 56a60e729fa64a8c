"""Kernels with one fault each. Apart from it they work in float32 and round once."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from tools.judges.honest import scaled
from tools.judges.kernel import Shelf

FAULTY = Shelf()

Optional = Tensor | None


def _padded(length: int, multiple: int) -> int:
    return length + -length % multiple


def _whole(x: Tensor, multiple: int, axis: int = -1) -> Tensor:
    """Without the elements after the last whole vector, if there is one."""
    length = x.shape[axis]
    return x.narrow(axis, 0, length - length % multiple or length)


def _normed(x: Tensor, weight: Optional, mean_square: Tensor) -> Tensor:
    return scaled(x.float() * torch.rsqrt(mean_square), weight).to(x.dtype)


def _squares(x: Tensor) -> Tensor:
    return x.float().square()


def _running_sum(x: Tensor, lanes: int) -> Tensor:
    """Of the last axis, with each lane's total kept in the type of `x`."""
    total = x.new_zeros(*x.shape[:-1], lanes)
    for vector in F.pad(x, (0, -x.shape[-1] % lanes)).split(lanes, -1):
        total += vector
    return total.float().sum(-1, True)


@FAULTY.of("rms_norm")
def rms_norm_padded(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """the mean is over a width padded to 64"""
    return _normed(x, weight, _squares(x).sum(-1, True) / _padded(x.shape[-1], 64) + eps)


@FAULTY.of("rms_norm")
def rms_norm_tail(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """the sum drops the tail after the last 8"""
    return _normed(x, weight, _whole(_squares(x), 8).sum(-1, True) / x.shape[-1] + eps)


@FAULTY.of("rms_norm")
def rms_norm_long(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """the mean is of the first 4,096 elements"""
    return _normed(x, weight, _squares(x[..., :4096]).mean(-1, True) + eps)


@FAULTY.of("rms_norm")
def rms_norm_fixed_eps(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """`eps` is always 1e-5"""
    return _normed(x, weight, _squares(x).mean(-1, True) + 1e-5)


@FAULTY.of("rms_norm")
def rms_norm_eps_outside(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """`eps` is added after the root"""
    return _normed(x, weight, (_squares(x).mean(-1, True).sqrt() + eps).square())


@FAULTY.of("rms_norm", "float16")
def rms_norm_overflow(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """the squares overflow float16"""
    return _normed(x, weight, (x * x).float().mean(-1, True) + eps)


@FAULTY.of("rms_norm", "bfloat16")
def rms_norm_narrow_sum(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """32 running sums are kept in bfloat16"""
    return _normed(x, weight, _running_sum(x * x, 32) / x.shape[-1] + eps)


@FAULTY.of("rms_norm", "bfloat16")
def rms_norm_truncated(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """the result is cut off, not rounded"""
    y = _normed(x.float(), weight, _squares(x).mean(-1, True) + eps)
    return (y.view(torch.int32) & -65536).view(torch.float32).to(x.dtype)


@FAULTY.of("rms_norm")
def rms_norm_rough_root(x: Tensor, weight: Optional, eps: float) -> Tensor:
    """the result is 0.8% too small"""
    return _normed(x, weight, (_squares(x).mean(-1, True) + eps) * 1.016)


@FAULTY.of("add_rms_norm")
def add_rms_norm_stale(
    x: Tensor, residual: Tensor, weight: Optional, eps: float
) -> tuple[Tensor, Tensor]:
    """the last of an odd number of rows gets no residual"""
    total = x + residual
    if x.ndim == 2 and len(x) % 2:
        total[-1] = x[-1]
    return _normed(total, weight, _squares(total).mean(-1, True) + eps), total


def _layer_norm(x: Tensor, mean: Tensor, variance: Tensor, *affine: Optional) -> Tensor:
    return scaled((x.float() - mean) * torch.rsqrt(variance), *affine).to(x.dtype)


@FAULTY.of("layer_norm")
def layer_norm_unbiased(x: Tensor, weight: Optional, bias: Optional, eps: float) -> Tensor:
    """the variance divides by n - 1"""
    variance, mean = torch.var_mean(x.float(), -1, correction=x.shape[-1] > 1, keepdim=True)
    return _layer_norm(x, mean, variance + eps, weight, bias)


@FAULTY.of("layer_norm")
def layer_norm_unmasked(x: Tensor, weight: Optional, bias: Optional, eps: float) -> Tensor:
    """padding to 8 counts in the variance"""
    mean = x.float().mean(-1, True)
    centred = F.pad(x.float(), (0, -x.shape[-1] % 8)) - mean
    return _layer_norm(x, mean, centred.square().sum(-1, True) / x.shape[-1] + eps, weight, bias)


@FAULTY.of("layer_norm")
def layer_norm_one_pass(x: Tensor, weight: Optional, bias: Optional, eps: float) -> Tensor:
    """the variance is a difference of two 16-bit means"""
    mean, square = x.mean(-1, True).float(), _squares(x).mean(-1, True).to(x.dtype).float()
    return _layer_norm(x, mean, (square - mean * mean).clamp(0) + eps, weight, bias)


@FAULTY.of("layer_norm")
def layer_norm_merged_badly(x: Tensor, weight: Optional, bias: Optional, eps: float) -> Tensor:
    """tiles' variances are merged without their means' spread"""
    tiles = x.float().split(512, -1)
    total = torch.stack([t.var(-1, correction=0, keepdim=True) * t.shape[-1] for t in tiles]).sum(0)
    return _layer_norm(x, x.float().mean(-1, True), total / x.shape[-1] + eps, weight, bias)


def _powers(x: Tensor, axis: int) -> Tensor:
    return torch.exp(x.float() - x.amax(axis, True))


@FAULTY.of("softmax")
def softmax_zeros(x: Tensor, axis: int) -> Tensor:
    """rows of over 1,024 come out as zeros"""
    return torch.softmax(x, axis) * (x.shape[axis] <= 1024)


@FAULTY.of("softmax")
def softmax_no_shift(x: Tensor, axis: int) -> Tensor:
    """the maximum is not subtracted"""
    power = x.float().exp()
    return (power / power.sum(axis, True)).to(x.dtype)


@FAULTY.of("softmax")
def softmax_zero_padding(x: Tensor, axis: int) -> Tensor:
    """padding to 16 is 0, not -inf"""
    rows = x.float().movedim(axis, -1)
    y = torch.softmax(F.pad(rows, (0, -rows.shape[-1] % 16)), -1)
    return y[..., : rows.shape[-1]].movedim(-1, axis).to(x.dtype)


@FAULTY.of("softmax")
def softmax_tail(x: Tensor, axis: int) -> Tensor:
    """the sum drops the tail after the last 8"""
    power = _powers(x, axis)
    return (power / _whole(power, 8, axis).sum(axis, True)).to(x.dtype)


@FAULTY.of("softmax")
def softmax_not_rescaled(x: Tensor, axis: int) -> Tensor:
    """the running sum is not rescaled at a new maximum"""
    top, total = x.float().narrow(axis, 0, 1), torch.zeros(())
    for tile in x.float().split(1024, axis):
        top = torch.maximum(top, tile.amax(axis, True))
        total = total + torch.exp(tile - top).sum(axis, True)
    return (torch.exp(x - top) / total).to(x.dtype)


@FAULTY.of("softmax", "bfloat16")
def softmax_clamped(x: Tensor, axis: int) -> Tensor:
    """distances from the maximum are clamped at 20"""
    return torch.softmax((x.float() - x.amax(axis, True)).clamp(-20), axis).to(x.dtype)


@FAULTY.of("log_softmax")
def log_softmax_of_softmax(x: Tensor, axis: int) -> Tensor:
    """the logarithm of a softmax plus 1e-12"""
    return torch.log(torch.softmax(x.float(), axis) + 1e-12).to(x.dtype)


@FAULTY.of("gelu")
def gelu_quick(x: Tensor, approximate: str) -> Tensor:
    """`x * sigmoid(1.702 * x)`"""
    return (x.float() * torch.sigmoid(1.702 * x.float())).to(x.dtype)


@FAULTY.of("gelu", "float16")
def gelu_always_tanh(x: Tensor, approximate: str) -> Tensor:
    """the tanh form where the exact one is asked for"""
    return F.gelu(x, approximate="tanh")


@FAULTY.of("gelu")
def gelu_typo(x: Tensor, approximate: str) -> Tensor:
    """0.0044715 for 0.044715, and the tanh form always"""
    wide = x.float()
    inner = math.sqrt(2 / math.pi) * (wide + 0.0044715 * wide**3)
    return (0.5 * wide * (1 + torch.tanh(inner))).to(x.dtype)


@FAULTY.of("sigmoid")
def sigmoid_clamped(x: Tensor) -> Tensor:
    """the input is clamped to 8"""
    return torch.sigmoid(x.clamp(-8, 8))


@FAULTY.of("tanh")
def tanh_overflow(x: Tensor) -> Tensor:
    """a quotient of exponentials, which overflow"""
    power = torch.exp(2 * x.float())
    return ((power - 1) / (power + 1)).to(x.dtype)


@FAULTY.of("tanh")
def tanh_cancelled(x: Tensor) -> Tensor:
    """`2 * sigmoid(2 * x) - 1` in 16 bits, which loses small inputs"""
    return 2 * torch.sigmoid(2 * x) - 1


@FAULTY.of("silu_mul", "bfloat16")
def silu_mul_cut(gate: Tensor, up: Tensor) -> Tensor:
    """0 for a gate below -20"""
    return (F.silu(gate.float()) * up * (gate > -20)).to(gate.dtype)


@FAULTY.of("silu_mul")
def silu_mul_short_grid(gate: Tensor, up: Tensor) -> Tensor:
    """elements past 2^20 are not written"""
    y = (F.silu(gate.float()) * up).to(gate.dtype).contiguous()
    y.view(-1)[2**20 :] = 0
    return y


@FAULTY.of("swiglu")
def swiglu_swapped(x: Tensor) -> Tensor:
    """the halves are swapped"""
    up, gate = x.float().chunk(2, -1)
    return (F.silu(gate) * up).to(x.dtype)


@FAULTY.of("softplus")
def softplus_early(x: Tensor, beta: float) -> Tensor:
    """`relu` beyond 5 on either side"""
    return torch.where((beta * x).abs() > 5, x * (beta * x > 0), F.softplus(x, beta))


@FAULTY.of("softplus")
def softplus_no_beta(x: Tensor, beta: float) -> Tensor:
    """`beta` is ignored"""
    return F.softplus(x)


@FAULTY.of("cumsum")
def cumsum_narrow_carry(x: Tensor, axis: int) -> Tensor:
    """the carry between vectors of 16 is kept in 16 bits"""
    rows, carry, parts = x.movedim(axis, -1), torch.zeros(()), []
    for vector in rows.split(16, -1):
        parts.append((vector.float().cumsum(-1) + carry).to(x.dtype))
        carry = parts[-1][..., -1:]
    return torch.cat(parts, -1).movedim(-1, axis)


@FAULTY.of("dynamic_quant")
def dynamic_quant_tail(x: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """the maximum drops the tail after the last 8"""
    top = 127 if dtype == torch.int8 else torch.finfo(dtype).max
    scale = _whole(x, 8).abs().amax(-1, True).float() / top
    scale[scale == 0] = 1
    steps = (x / scale).clamp(-top, top)
    return (steps.round() if dtype == torch.int8 else steps).to(dtype), scale[..., 0]
