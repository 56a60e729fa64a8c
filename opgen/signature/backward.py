"""What an op's backward op accepts and returns, from the op's own signature."""

from opgen.dtypes import DTYPES
from opgen.signature.model import Input, Output, Rule, Signature, backward_name, grad_name
from opgen.signature.variants import reachable


def _floats_only(signature: Signature, variables: list[str]) -> Signature:
    """Rules and not shorter lists, so that an integer array may still meet a float one."""
    rules = [
        Rule(f"{v} is None or is_float({v})", f"only floats have gradients, and {v} is {{{v}}}")
        for v in variables
    ]
    return signature._replace(rules=(*rules, *signature.rules), exact=(), integers="rounded")


def float_outputs(signature: Signature) -> list[Output]:
    found = {
        output.name
        for special, scope in reachable(signature)
        for output in signature.outputs_of(special)
        if scope[output.dtype] is not None and scope[output.dtype].is_float
    }
    return [output for output in signature.outputs if output.name in found]


def backward_signature(signature: Signature) -> Signature:
    """`signature` has `grad`, and is as the compiler has completed it.

    The result's `forward` checks the op's own arguments, and says what each `grad_<output>` is
    like. So the dtype of one of those may be a derived variable, and it has no declared shape.
    """
    inputs = [next(own for own in signature.inputs if own.name == name) for name in signature.grad]
    variables = [v for v in signature.variables if any(own.dtype == v for own in inputs)]
    outputs = float_outputs(_floats_only(signature, variables))
    if len(outputs) == 1 and outputs[0].dtype in {*signature.variables} - {*variables}:
        variables.append(outputs[0].dtype)
    lists = {
        arch: {
            v: tuple(name for name in names if v not in variables or DTYPES[name].is_float)
            for v, names in own.items()
        }
        for arch, own in signature.dtypes.items()
    }
    grads = tuple(Input(grad_name(output.name), output.dtype) for output in outputs)
    return Signature(
        name=backward_name(signature.name),
        inputs=grads + signature.inputs,
        attrs=signature.attrs,
        outputs=tuple(Output(grad_name(i.name), i.dtype, f"[*{i.name}.shape]") for i in inputs),
        dtypes={arch: own for arch, own in lists.items() if all(own.values())},
        promote=signature.promote,
        derived=signature.derived,
        own_archs=signature.own_archs,
        order=(*(own.name for own in grads), *signature.order) if signature.order else (),
        forward=_floats_only(signature, variables),
    )
