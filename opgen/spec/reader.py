"""Reads a spec file into the model, key by key, and reports all its faults at once."""

import re
from pathlib import Path

from opgen.archs import Arch
from opgen.errors import Place, Problem, SpecError
from opgen.signature.model import INTEGER_RULES, Rule, Signature, Special
from opgen.spec import arguments, expressions, keys, limits, outputs, variables, words
from opgen.spec.checks import read_checks
from opgen.spec.draft import Draft
from opgen.spec.fields import Item, first_key, nodes_of
from opgen.spec.gradients import read_grad
from opgen.spec.model import Spec, SpecialCase, Text
from opgen.spec.yaml.decoding import decode
from opgen.spec.yaml.document import Map, YamlNode, compose

Outcome = tuple[Spec | None, list[Problem]]


def read_spec(path: Path, own_archs: tuple[Arch, ...] = ()) -> Spec:
    """The spec in a file. Raises SpecError."""
    return _whole(read_spec_partly(path, own_archs))


def parse_spec(
    data: bytes, name: str, shown: str, own_archs: tuple[Arch, ...] = (), needs_test: bool = True
) -> Spec:
    """The spec of the op `name`, from the bytes of its file. Raises SpecError."""
    return _whole(parse_spec_partly(data, name, shown, own_archs, needs_test))


def read_spec_partly(path: Path, own_archs: tuple[Arch, ...] = (), shown: str = "") -> Outcome:
    """A file's faults, and its spec too if they leave it fit for checking the bodies."""
    shown = shown or str(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        return None, [Problem(Place(shown), f"cannot read the file: {reason}")]
    return parse_spec_partly(data, path.stem, shown, own_archs)


def parse_spec_partly(
    data: bytes, name: str, shown: str, own_archs: tuple[Arch, ...] = (), needs_test: bool = True
) -> Outcome:
    draft = Draft(own_archs)
    with draft.harmless(), draft.at(Place(shown)):
        words.check_op_name(name)
    try:
        spec = _read(draft, compose(decode(data, shown)), name, needs_test)
    except SpecError as error:
        return None, sorted({*draft.problems, *error.problems})
    return spec if draft.usable else None, sorted(set(draft.problems))


def _whole(outcome: Outcome) -> Spec:
    spec, problems = outcome
    if problems or spec is None:
        raise SpecError(problems)
    return spec


def _read(draft: Draft, root: YamlNode, name: str, needs_test: bool) -> Spec | None:
    if not isinstance(root, Map):
        draft.expected(root, "a mapping with keys such as inputs, outputs and body")
        return None
    known = keys.SPEC | {"test": keys.SPEC["test"]._replace(required=needs_test)}
    with draft.harmless():
        entries = draft.keyed(root, known, "a spec")
    if not entries.keys() & {"outputs", "updates"}:
        hint = f"outputs: {keys.SPEC['outputs'].description}"
        draft.fault(first_key(root), "a spec needs `outputs`", hint)
    draft.places.update({key: entry.place for key, entry in entries.items()})
    nodes = nodes_of(entries)
    draft.has_kernel = "kernel" in nodes
    signature = _read_signature(draft, nodes, name)
    specials = _read_specials(draft, nodes.get("special"))
    _check_code_keys(draft, entries, root)
    with draft.harmless():
        doc = draft.prose(nodes.get("doc"))
        rules = _read_rules(draft, nodes.get("require"))
        rules += tuple(variables.read_max_rank(draft, nodes.get("max_rank")))
        checks = read_checks(draft, nodes.get("test"))
    return Spec(
        path=root.place.path,
        doc=doc,
        signature=signature._replace(rules=rules, specials=tuple(s for s, _ in specials)),
        checks=checks,
        body=draft.code(nodes.get("body")),
        kernel=draft.code(nodes.get("kernel")),
        backward=draft.code(nodes.get("backward")),
        workspace=draft.code(nodes.get("workspace")),
        cython=draft.code(nodes.get("cython")),
        defines=_read_defines(draft, nodes.get("define")),
        specials=tuple(case for _, case in specials),
        parts=draft.parts,
        places=draft.places,
    )


def _read_signature(draft: Draft, nodes: dict[str, YamlNode], name: str) -> Signature:
    """All but the rules and special cases. Each step needs the names of those before it."""
    declared = variables.declare_variables(draft, nodes.get("dtypes"))
    arguments.read_arguments(draft, nodes.get("inputs"), nodes.get("attrs"))
    order = arguments.read_order(draft, nodes.get("order"))
    lists = variables.read_lists(draft, declared, nodes.get("archs"))
    arguments.check_dtype_defaults(draft)
    arguments.read_dynamic(draft, nodes.get("dynamic"))
    with draft.harmless():
        arguments.read_aliases(draft, nodes.get("aliases"))
    _read_defaults(draft, nodes.get("defaults"))
    arguments.read_takes_over(draft, nodes.get("takes_over"))
    variables.read_derived(draft, declared)
    arguments.read_derived_axes(draft)
    outputs.read_updates(draft, nodes.get("updates"))
    outputs.read_outputs(draft, nodes.get("outputs"))
    axis = outputs.read_axis(draft, nodes.get("axis"))
    fills_any_shape = draft.choice(nodes.get("out"), "rule for out", keys.OUT_SHAPES) == "size"
    if fills_any_shape and draft.inputs:
        draft.fault(nodes["out"].place, "`out: size` is only for ops without inputs")
    rows = draft.choice(nodes.get("rows"), "rule for rows", keys.ROWS)
    return Signature(
        name=name,
        inputs=tuple(draft.inputs.values()),
        attrs=tuple(draft.attrs.values()),
        outputs=tuple(draft.outputs.values()),
        dtypes=lists,
        promote=variables.read_promote(draft, nodes.get("promote")),
        derived=draft.derived,
        compute=variables.read_compute(draft, nodes.get("compute")),
        combinations=variables.read_combinations(draft, nodes.get("combinations")),
        axis=axis,
        geometry=outputs.read_geometry(draft, nodes.get("block"), nodes.get("split"), axis),
        out_shape="size" if fills_any_shape else "exact",
        whole_kernel=draft.has_kernel,
        independent_rows=rows == "independent",
        own_archs=draft.own_archs,
        integers=draft.choice(nodes.get("integers"), "rule for integers", INTEGER_RULES) or "exact",
        bounds=variables.read_bounds(draft, nodes.get("bounds")),
        indexed=not outputs.read_broadcast(draft, nodes),
        order=order,
        packed=arguments.read_packed(draft, nodes.get("packed")),
        grad=read_grad(draft, nodes),
    )


def _check_code_keys(draft: Draft, entries: dict[str, Item], root: Map) -> None:
    if "body" in entries and "kernel" in entries:
        draft.fault(entries["kernel"].place, "a spec has `body` or `kernel`, not both")
    elif "body" not in entries and "kernel" not in entries:
        draft.fault(
            first_key(root), "a spec needs `body`", f"body: {keys.SPEC['body'].description}"
        )
    if "workspace" in entries and "kernel" not in entries:
        with draft.harmless():
            draft.fault(entries["workspace"].place, "`workspace` is only for an op with `kernel`")


def _read_defaults(draft: Draft, node: YamlNode | None) -> None:
    known = [attr.name for attr in draft.attrs.values() if attr.optional]
    for name, place, value in draft.entries(node, "attrs to expressions"):
        if draft.refer(name, place, "an attr with `= None`", known):
            attr = draft.attrs[name]
            fallback = expressions.default(draft, draft.expression(value), attr)
            draft.attrs[name] = attr._replace(fallback=fallback or "None")


def _read_rules(draft: Draft, node: YamlNode | None) -> tuple[Rule, ...]:
    rules: list[Rule] = []
    for item in draft.items(node):
        nodes = nodes_of(draft.keyed(item, keys.RULE, "a `require` entry"))
        check = expressions.rule_check(draft, draft.expression(nodes.get("check")))
        error = draft.prose(nodes.get("error"))
        status = draft.converted(nodes.get("status"), "an integer", words.integer)
        if status is not None and not 0 < status < 2**31:
            draft.fault(nodes["status"].place, f"a status is 1 to {2**31 - 1}, got {status}")
        elif check and error:
            draft.places[f"require.{len(rules)}"] = nodes["check"].place
            rules.append(Rule(check, error, status or 0))
    return tuple(rules)


def _read_specials(draft: Draft, node: YamlNode | None) -> list[tuple[Special, SpecialCase]]:
    items = draft.items(node)
    if len(items) > limits.MAX_SPECIALS:
        most = limits.MAX_SPECIALS
        draft.fault(items[most].place, words.over(most, "special cases"))
        return []
    return [special for item in items if (special := _read_special(draft, item))]


def _read_special(draft: Draft, node: YamlNode) -> tuple[Special, SpecialCase] | None:
    entries = draft.keyed(node, keys.SPECIAL, "a special case")
    nodes = nodes_of(entries)
    if entries.keys() == {"when"}:
        cause = "this special case changes nothing"
        draft.fault(entries["when"].place, cause, "give it `body`, `dtypes` or `outputs`")
    if "body" in entries and draft.has_kernel:
        draft.fault(entries["body"].place, "an op with `kernel` has no bodies in special cases")
    new_dtypes, new_outputs = {}, []
    for name, place, value in draft.entries(nodes.get("dtypes"), "variables to expressions"):
        if draft.refer(name, place, "a dtype variable with a list", list(draft.listed)):
            new_dtypes[name], _ = expressions.dtype(draft, draft.expression(value), "call", name)
    for entry in draft.entries(nodes.get("outputs"), "names to types"):
        known = [name for name, output in draft.outputs.items() if not output.updated]
        if draft.outputs and draft.refer(entry.name, entry.place, "an output", known):
            new_outputs.append(outputs.read_output(draft, entry))
    body, when = draft.code(nodes.get("body")), draft.expression(nodes.get("when"))
    if when is None:
        return None
    condition = expressions.condition(draft, when)
    return Special(condition, new_dtypes, tuple(new_outputs)), SpecialCase(when, body)


def _read_defines(draft: Draft, node: YamlNode | None) -> tuple[Text, ...]:
    if not isinstance(node, Map):
        return tuple(text for item in draft.items(node) if (text := draft.code(item)))
    defines = []
    for head, place, value in draft.entries(node, "functions"):
        if not re.fullmatch(r"\w+ *\([^()\n#]*\)", head):
            hint = "write `f(a, b): expression`, or `define: |` and then a block of `def`s"
            draft.fault(place, f"{words.quoted(head)} is not the head of a function", hint)
        elif result := draft.python(value, "expression"):
            defines.append(_as_def(head, place, result))
    return tuple(defines)


def _as_def(head: str, place: Place, result: Text) -> Text:
    """`head: result` as a `def`, in which both keep their places."""
    lines = result.value.rstrip().split("\n")
    first = result.starts[0]
    starts = (
        place._replace(column=place.column - len("def ")),
        first._replace(column=first.column - len(" ")),
        *result.starts[: len(lines)],
        result.at(len(lines), len(lines[-1])),
    )
    jumps = tuple((line + 2, offset, to) for line, offset, to in result.jumps)
    return Text("\n".join([f"def {head}:", " return (", *lines, ")"]), starts, jumps)
