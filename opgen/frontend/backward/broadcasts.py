"""Which inputs may be broadcast, so that their gradients are sums."""

from __future__ import annotations

from opgen.signature.model import Input, Signature


def may_be_broadcast(signature: Signature, own: Input) -> bool:
    """Whether another input, or an output, may have axes that it lacks."""
    others = [other for other in signature.inputs if other is not own and not other.per_call]
    if signature.indexed:
        return own.axes.leading and any(other.axes.leading for other in others)
    sizes, has_written = own.axes.sizes, any(o.shape and not o.per_row for o in signature.outputs)
    within = (
        not o.axes.leading and o.axes.sizes == sizes[len(sizes) - len(o.axes.sizes) :]
        for o in others
    )
    return own.per_call or (has_written and not signature.whole_kernel) or not all(within)


def is_usually_broadcast(signature: Signature, own: Input) -> bool:
    """Such as a weight, which has no `...` where others have."""
    others = (o.axes.leading or len(o.axes.sizes) > len(own.axes.sizes) for o in signature.inputs)
    return own.per_call or (not own.axes.leading and any(others))
