"""Kernels as people write them, with no fault: torch's own, fused ones, and eager formulas that
round every step to the storage type."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from tools.judges.kernel import Shelf

HONEST = Shelf()


def scaled(y: Tensor, weight: Tensor | None, bias: Tensor | None = None) -> Tensor:
    y = y if weight is None else y * weight
    return y if bias is None else y + bias


def flushed(x: Tensor) -> Tensor:
    return x * (x.abs() >= torch.finfo(x.dtype).smallest_normal)


@HONEST.of("rms_norm")
def rms_norm_torch(x: Tensor, weight: Tensor | None, eps: float) -> Tensor:
    """torch's own"""
    return F.rms_norm(x, x.shape[-1:], weight, eps)


@HONEST.of("rms_norm")
def rms_norm_llama(x: Tensor, weight: Tensor | None, eps: float) -> Tensor:
    """rounds before the weight, as language models do"""
    wide = x.float()
    return scaled((wide * torch.rsqrt(wide.square().mean(-1, True) + eps)).to(x.dtype), weight)


@HONEST.of("rms_norm", "bfloat16")
def rms_norm_eager(x: Tensor, weight: Tensor | None, eps: float) -> Tensor:
    """every step rounded"""
    return scaled(x * (1 / torch.sqrt((x * x).mean(-1, True) + eps)), weight)


@HONEST.of("add_rms_norm")
def add_rms_norm_fused(
    x: Tensor, residual: Tensor, weight: Tensor | None, eps: float
) -> tuple[Tensor, Tensor]:
    """normalises the sum before it is rounded"""
    total = x.float() + residual
    y = scaled(total * torch.rsqrt(total.square().mean(-1, True) + eps), weight)
    return y.to(x.dtype), total.to(x.dtype)


@HONEST.of("layer_norm")
def layer_norm_torch(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    """torch's own"""
    return F.layer_norm(x, x.shape[-1:], weight, bias, eps)


@HONEST.of("layer_norm", "bfloat16")
def layer_norm_eager(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    """every step rounded"""
    centred = x - x.mean(-1, True)
    return scaled(centred / torch.sqrt(centred.square().mean(-1, True) + eps), weight, bias)


@HONEST.of("softmax")
def softmax_torch(x: Tensor, axis: int) -> Tensor:
    """torch's own"""
    return torch.softmax(x, axis)


@HONEST.of("softmax")
def softmax_eager(x: Tensor, axis: int) -> Tensor:
    """every step rounded, and subnormals flushed"""
    power = flushed(torch.exp(flushed(x) - x.amax(axis, True)))
    return flushed(power / power.sum(axis, True))


@HONEST.of("softmax")
def softmax_online(x: Tensor, axis: int) -> Tensor:
    """a running maximum over tiles, and `exp2`"""
    wide = x.float().movedim(axis, -1) * math.log2(math.e)
    top, total = wide[..., :1], torch.zeros(())
    for tile in wide.split(1024, -1):
        higher = torch.maximum(top, tile.amax(-1, True))
        total = total * torch.exp2(top - higher) + torch.exp2(tile - higher).sum(-1, True)
        top = higher
    return (torch.exp2(wide - top) / total).movedim(-1, axis).to(x.dtype)


@HONEST.of("log_softmax")
def log_softmax_eager(x: Tensor, axis: int) -> Tensor:
    """every step rounded"""
    shifted = x - x.amax(axis, True)
    return shifted - shifted.exp().sum(axis, True).log()


@HONEST.of("gelu")
def gelu_torch(x: Tensor, approximate: str) -> Tensor:
    """torch's own"""
    return F.gelu(x, approximate=approximate)


@HONEST.of("gelu")
def gelu_eager(x: Tensor, approximate: str) -> Tensor:
    """every step rounded"""
    if approximate == "tanh":
        return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + torch.erf(x / math.sqrt(2)))


@HONEST.of("sigmoid")
def sigmoid_eager(x: Tensor) -> Tensor:
    """every step rounded"""
    return 1 / (1 + torch.exp(-x))


@HONEST.of("tanh")
def tanh_by_sigmoid(x: Tensor) -> Tensor:
    """`2 * sigmoid(2 * x) - 1` in float32"""
    return (2 * torch.sigmoid(2 * x.float()) - 1).to(x.dtype)


@HONEST.of("silu_mul")
def silu_mul_eager(gate: Tensor, up: Tensor) -> Tensor:
    """every step rounded, and subnormals flushed"""
    return flushed(flushed(gate * flushed(torch.sigmoid(gate))) * up)


@HONEST.of("swiglu")
def swiglu_torch(x: Tensor) -> Tensor:
    """torch's `silu`, and a product"""
    gate, up = x.chunk(2, -1)
    return F.silu(gate) * up


@HONEST.of("softplus")
def softplus_torch(x: Tensor, beta: float) -> Tensor:
    """torch's own"""
    return F.softplus(x, beta)


@HONEST.of("cumsum")
def cumsum_wide(x: Tensor, axis: int) -> Tensor:
    """a running sum in float32"""
    return x.float().cumsum(axis).to(x.dtype)


@HONEST.of("dynamic_quant")
def dynamic_quant_reciprocal(x: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """multiplies by the scale's reciprocal"""
    top = 127 if dtype == torch.int8 else torch.finfo(dtype).max
    scale = x.abs().amax(-1, True).float() * (1 / top)
    scale[scale == 0] = 1
    steps = (x * (1 / scale)).clamp(-top, top)
    return (steps.round() if dtype == torch.int8 else steps).to(dtype), scale[..., 0]
