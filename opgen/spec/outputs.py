"""Reads the outputs, and the keys that give an op its rows: axis, block and split."""

import re

from opgen.signature.domain import Geometry
from opgen.signature.model import Output
from opgen.signature.shapes import MAX_RANK
from opgen.spec import expressions, limits, words
from opgen.spec.arguments import array_dtype, group, only
from opgen.spec.draft import Draft
from opgen.spec.fields import Item
from opgen.spec.words import Mistake, quoted
from opgen.spec.yaml.document import Map, YamlNode

_OUTPUT = re.compile(r"\s*+([\w.]+)\s*+(\[.*)?", re.DOTALL)


def read_updates(draft: Draft, node: YamlNode | None) -> None:
    for name, place in draft.words(node, "the name of an input"):
        if not draft.refer(name, place, "an input", list(draft.inputs)):
            continue
        declared = draft.inputs[name]
        if name in draft.outputs:
            draft.fault(place, f"{quoted(name)} is repeated")
        elif declared.optional:
            draft.fault(place, f"{name} may be None, so it cannot be updated")
        elif declared.per_call:
            hint = f"declare it as {declared.dtype}[...], or give its axis a name"
            draft.fault(place, f"{name} is a one-value input, which cannot be updated", hint)
        shape = "" if declared.shape is None else f"[{', '.join(map(str, declared.shape))}]"
        draft.outputs[name] = Output(name, declared.dtype, shape, updated=True)
        draft.places[f"outputs.{name}"] = place


def read_outputs(draft: Draft, node: YamlNode | None) -> None:
    entries = draft.entries(node, "names to types")
    entries = draft.at_most(entries, limits.MAX_OUTPUTS - len(draft.outputs), "outputs")
    if isinstance(node, Map) and not (node.items or draft.outputs):
        draft.fault(node.place, "an op needs at least one output")
    for entry in entries:
        draft.declare(entry.name, entry.place, "an output")
        draft.places[f"outputs.{entry.name}"] = entry.place
    draft.outputs |= {entry.name: read_output(draft, entry) for entry in entries}


def read_output(draft: Draft, entry: Item) -> Output:
    text = draft.phrase(entry.node, "a type")
    if text is None:
        return Output(entry.name, "")
    match = _OUTPUT.fullmatch(text.value)
    if match is None:
        hint = "write it as T, float32 or T[sizes]; derive other dtypes under `dtypes`"
        draft.fault(text.place, f"{quoted(text.value)} is not the type of an output", hint)
        return Output(entry.name, "")
    dtype = array_dtype(draft, group(text, match, 1))
    if match[2] is None:
        return Output(entry.name, dtype)
    shape = expressions.shape(draft, only(text, *match.span(2)))
    return Output(entry.name, dtype if shape else "", shape)


def read_broadcast(draft: Draft, nodes: dict[str, YamlNode]) -> bool:
    """False for a kernel that takes each input in its own shape."""
    if draft.choice(nodes.get("broadcast"), "truth value", ("true", "false")) != "false":
        return True
    if not draft.has_kernel:
        hint = "in a body with subscripts, only `...` broadcasts"
        draft.fault(draft.places["broadcast"], "`broadcast` is only for an op with `kernel`", hint)
        return True
    for key in sorted(nodes.keys() & {"axis", "block", "split"}):
        draft.fault(draft.places[key], f"an op with `broadcast: false` has no rows, so no `{key}`")
    unshaped = [declared.name for declared in draft.inputs.values() if declared.shape is None]
    for name, output in draft.outputs.items():
        if unshaped and output.dtype and not (output.shape or output.updated):
            hint = f"write it out, as in {output.dtype}[*{unshaped[0]}.shape] or {output.dtype}[]"
            cause = f"with `broadcast: false`, nothing gives {name} a shape"
            draft.fault(draft.places[f"outputs.{name}"], cause, hint)
    return False


def read_axis(draft: Draft, node: YamlNode | None) -> int | str:
    word = draft.word(node, "a number, `all`, or the name of an attr")
    if word is None:
        return "all"
    if words.is_numeric(word.value):
        with draft.at(word.place):
            if not -MAX_RANK <= words.integer(word.value) < MAX_RANK:
                raise Mistake(f"an axis is {-MAX_RANK} to {MAX_RANK - 1}, got {word.value}")
            return words.integer(word.value)
    elif word.value == "all" and "all" in draft.attrs_of("int", "axes"):
        draft.fault(word.place, "`axis: all` is ambiguous", "give the attr another name")
    elif word.value.lower() == "all" and word.value not in draft.attrs_of("int", "axes"):
        return "all"
    elif draft.refer(*word, "an int or axes attr", [*draft.attrs_of("int", "axes"), "all"]):
        return word.value
    return -1  # any single axis keeps block and split from reporting the same fault


def _need_one_axis(draft: Draft, key: str, axis: int | str) -> None:
    attr = draft.attrs.get(axis) if isinstance(axis, str) else None
    if isinstance(axis, str) and not (attr and attr.kind == "int" and _is_never_none(draft, axis)):
        hint = "set `axis` to a number, or to an int attr that is never None"
        draft.fault(draft.places[key], f"`{key}` needs a single axis", hint)


def _is_never_none(draft: Draft, name: str) -> bool:
    return not draft.attrs[name].optional or bool(draft.attrs[name].fallback)


def read_geometry(
    draft: Draft, block: YamlNode | None, split: YamlNode | None, axis: int | str
) -> Geometry:
    pitch, draft.parts = _read_block(draft, block, axis), _read_split(draft, split, axis)
    return Geometry({name: len(parts) for name, parts in draft.parts.items()}, pitch)


def _read_block(draft: Draft, node: YamlNode | None, axis: int | str) -> int | str:
    word = draft.word(node, "a number or the name of an int attr")
    if word is None:
        return 0
    _need_one_axis(draft, "block", axis)
    with draft.at(word.place):
        if words.is_numeric(word.value):
            if words.integer(word.value) < 1:
                raise Mistake(f"a block's length must be at least 1, got {word.value}")
            return words.integer(word.value)
        if draft.refer(*word, "an int attr", draft.attrs_of("int")):
            if not _is_never_none(draft, word.value):
                raise Mistake(f"{word.value} may be None, so it cannot be a block's length")
            return word.value
    return 0


def _read_split(draft: Draft, node: YamlNode | None, axis: int | str) -> dict[str, tuple[str, ...]]:
    split = {}
    known = [i.name for i in draft.inputs.values() if not i.optional and not i.per_call]
    known = [name for name in known if name not in draft.outputs]
    count = len(draft.inputs)
    for name, place, value in draft.entries(node, "inputs to the names of their parts"):
        before = len(draft.problems)
        parts = draft.words(value, "a name")
        if len(parts) < 2 and len(draft.problems) == before:
            draft.fault(place, f"a split needs at least two parts, got {len(parts)}")
        count += len(parts) - 1
        if count > limits.MAX_INPUTS:
            most = limits.MAX_INPUTS
            draft.fault(place, f"with these parts, the op is over the limit of {most} inputs")
            break
        for part in parts:
            draft.declare(*part, "a part of a split input")
        if draft.refer(name, place, "a required input with an axis to split", known):
            split[name] = tuple(part.value for part in parts)
    if split:
        _need_one_axis(draft, "split", axis)
    return split
