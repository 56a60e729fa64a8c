"""Reads `grad`, the inputs that an op's backward op gives gradients for."""

from opgen.dtypes import DTYPES
from opgen.signature.model import grad_name
from opgen.spec.draft import Draft
from opgen.spec.words import quoted
from opgen.spec.yaml.document import YamlNode


def read_grad(draft: Draft, nodes: dict[str, YamlNode]) -> tuple[str, ...]:
    found: list[str] = []
    before = len(draft.problems)
    for name, place in draft.words(nodes.get("grad"), "the name of an input"):
        if not draft.refer(name, place, "an input", list(draft.inputs)):
            continue
        dtype = draft.inputs[name].dtype
        options = [DTYPES[own] for own in draft.listed.get(dtype, {dtype}) if own in DTYPES]
        if name in found:
            draft.fault(place, f"{quoted(name)} is repeated")
        elif options and not any(own.is_float for own in options):
            draft.fault(place, f"{name} is never a float, so it has no gradient")
        else:
            found.append(name)
            draft.places[f"grad.{name}"] = place
    if "backward" in nodes and not found and len(draft.problems) == before:
        draft.fault(draft.places["backward"], "`backward` needs `grad`", "list its inputs there")
    if found and any(output.updated for output in draft.outputs.values()):
        cause = "an op with `updates` overwrites the values that its gradient would need"
        draft.fault(draft.places["grad"], cause, "return the new values as outputs")
    for name in [*found, *draft.outputs] if found else ():
        if role := draft.roles.get(grad_name(name)):
            cause = f"the backward op needs the name {grad_name(name)}, which is already {role}"
            draft.fault(draft.places["grad"], cause, "give that another name")
    return tuple(found)
