"""An op's Python function, the table behind it, and the package that gathers them."""

import re
import textwrap
from collections.abc import Sequence

from opgen.rendering import literal, render
from opgen.runtime.isa import ABI_VERSION
from opgen.runtime.kernels import Table
from opgen.signature.model import Attr, Input, Signature, backward_name, grad_name
from opgen.spec.model import Spec

_HINTS = {
    "int": "SupportsIndex",
    "float": "SupportsFloat",
    "number": "SupportsFloat",
    "bool": "bool",
    "axes": "_hints.Integers",
    "shape": "_hints.Integers",
    "dtype": "_hints.DTypeLike",
}
_TYPING = ("Literal", "NamedTuple", "SupportsFloat", "SupportsIndex")
_BUILTINS = ("bool", "int", "str", "tuple")
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_HOMES = {
    "opgen.archs": ("Arch",),
    "opgen.runtime.kernels": (
        "BackwardKernel",
        "Fault",
        "Kernel",
        "NestKernel",
        "Parameter",
        "Pass",
        "Source",
        "StepKernel",
        "Table",
        "WholeKernel",
    ),
    "opgen.signature.domain": ("Geometry",),
    "opgen.signature.model": ("Attr", "Input", "Output", "Rule", "Signature", "Special"),
    "opgen.signature.statics": ("Choice",),
}


def _hint(parameter: Input | Attr) -> str:
    if isinstance(parameter, Input):
        hint = "_hints.ArrayLike"
    elif parameter.kind == "enum":
        hint = f"Literal[{', '.join(map(literal, [*parameter.choices, *parameter.aliases]))}]"
    else:
        hint = _HINTS[parameter.kind] + " | int" * bool(parameter.aliases)
    return hint + " | None" * parameter.optional


def _default(parameter: Input | Attr) -> str:
    if isinstance(parameter, Input):
        return " = None" * parameter.optional
    return "" if parameter.required else f" = {literal(parameter.default)}"


def dtype_table(signature: Signature) -> list[tuple[str, str]]:
    """Archs that agree, and their dtype lists."""
    archs: dict[str, list[str]] = {}
    for arch, lists in signature.dtypes.items():
        parts = [f"{variable}: {', '.join(names)}" for variable, names in lists.items()]
        if (rule := signature.promote.get(arch, "same")) != "same":
            parts.append(f"promoted {rule}")
        archs.setdefault("; ".join(parts) or "as declared", []).append(arch)
    return [(", ".join(names), listed) for listed, names in archs.items()]


def declared_type(item: Input | Attr) -> str:
    """A parameter's type, as its spec writes it."""
    if isinstance(item, Input):
        return item.dtype + ("" if item.shape is None else f"[{', '.join(map(str, item.shape))}]")
    return item.variable or (f"enum({', '.join(item.choices)})" if item.choices else item.kind)


def _backward_documentation(spec: Spec, signature: Signature) -> str:
    lines = [f"The gradients of `{spec.name}`.", "", "Args:"]
    lines += [f"    {grad_name(n)}: of the shape and dtype of {n}" for n in signature.grad_outputs]
    lines += [f"    ...: the arguments of `{spec.name}`", "", "Returns:"]
    optional = {own.name for own in signature.inputs if own.optional}
    for name in spec.signature.grad:
        note = ", or None if that is" * (name in optional)
        lines.append(f"    {grad_name(name)}: of the shape and dtype of {name}{note}")
    return "\n".join(lines)


def _documentation(spec: Spec, signature: Signature) -> str:
    if signature.forward:
        return _backward_documentation(spec, signature)
    lines = [spec.doc.strip() or f"The op {spec.name}.", "", "Args:"]
    for parameter in signature.positional:
        note = ", updated in place" * (parameter.name in signature.updates)
        lines.append(f"    {parameter.name}: {declared_type(parameter)}{note}")
    if signature.takes_out:
        several = len(signature.fresh_outputs) > 1
        lines.append(f"    out: {'a tuple of arrays' if several else 'an array'} to write into")
    lines += ["    arch: the profile to follow, if not the current one", "", "Returns:"]
    for output in signature.outputs:
        note = ", one for each row" * (output.per_row and not output.shape)
        note += ", the argument itself" * output.updated
        lines.append(f"    {output.name}: {output.dtype}{output.shape}{note}")
    lines += ["", "Dtypes:"]
    for archs, listed in dtype_table(signature):
        lines += [f"    {archs}:", *(f"        {line}" for line in textwrap.wrap(listed, 84))]
    lines += [f"    {variable} = {source}" for variable, source in signature.derived.items()]
    lines += ["", "Examples:"]
    lines += [textwrap.indent(example, "    ") for example in spec.checks.examples]
    return "\n".join(lines)


def result_class(signature: Signature) -> str:
    """The name of the named tuple that several outputs come in."""
    words = "".join(word[:1].upper() + word[1:] for word in signature.name.split("_"))
    return f"{words}Result" if len(signature.outputs) > 1 else ""


def _unhidden(annotation: str, op: str) -> str:
    """An annotation that means the same once the op has taken a name that it uses."""
    home = "_typing" if op in _TYPING else "_builtins" if op in _BUILTINS else ""
    word = re.compile(rf"{_STRING}|(?<![\w.])({op})\b")
    return word.sub(lambda match: f"{home}.{op}" if home and match[1] else match[0], annotation)


def _annotations(signature: Signature) -> dict[str, tuple[str, str]]:
    """Each parameter's annotation and default, the keyword-only ones included."""
    declared = {p.name: (_hint(p), _default(p)) for p in signature.positional}
    declared |= dict.fromkeys(signature.updates, ("_hints.Out", ""))
    if signature.takes_out:
        outs = ["_hints.Out | None"] * len(signature.fresh_outputs)
        declared["out"] = f"tuple[{', '.join(outs)}] | None" if outs[1:] else outs[0], " = None"
    declared["arch"] = "str | None", " = None"
    return {name: (_unhidden(hint, signature.name), d) for name, (hint, d) in declared.items()}


def _overloads(signature: Signature, parameters: list[str]) -> list[tuple[list[str], str, str]]:
    """For type checkers: a tensor or a Dask array as the first input gives results of its kind."""
    if not signature.inputs:
        return []
    several = result_class(signature)
    start = f"{signature.inputs[0].name}: "
    kept = [f"{start}_hints.Kept" if own.startswith(start) else own for own in parameters]
    note = "  # type: ignore[overload-overlap, unused-ignore]"
    first = kept, f"{several}[_hints.Kept]" if several else "_hints.Kept", note
    usual = parameters, several or "_hints.Array", ""
    return [] if signature.inputs[0].optional else [first, usual]


def render_wrapper(spec: Spec, signature: Signature, source: str) -> str:
    declared, several = _annotations(signature), result_class(signature)
    parameters = [f"{name}: {hint}{default}" for name, (hint, default) in declared.items()]
    parameters.insert(len(signature.parameters), "*")
    base = _unhidden("NamedTuple", signature.name) if several else ""
    code = re.sub(_STRING, "", " ".join([base, *(hint for hint, _ in declared.values())]))
    used = set(re.findall(r"(?<![\w.])\w+", code))
    names = [parameter.name for parameter in signature.parameters]
    return render(
        "wrapper.py.j2",
        source=source,
        name=signature.name,
        modules=[module for module in ("builtins", "typing") if f"_{module}" in used],
        typing=[word for word in _TYPING if word in used],
        result_class=several,
        base=base,
        backward=backward_name(signature.name) if signature.grad else "",
        outputs=[output.name for output in signature.outputs],
        parameters=parameters,
        archs=tuple(map(tuple, signature.own_archs)),
        overloads=_overloads(signature, parameters),
        arguments=", ".join([*names, "out" if signature.takes_out else "None", "arch"]),
        documentation=_documentation(spec, signature),
    )


def render_table(table: Table, source: str) -> str:
    text = literal(table, used=len("TABLE = "))
    code = re.sub(_STRING, "", text)
    imports = {
        home: [n for n in names if re.search(rf"\b{n}\(", code)] for home, names in _HOMES.items()
    }
    return render("table.py.j2", source=source, imports=imports, table=text)


def render_index(names: Sequence[str], package: str) -> dict[str, str]:
    return {
        "ops/__init__.py": render(
            "index.py.j2", names=sorted(names), package=package, abi_version=ABI_VERSION
        ),
        "ops/_tables/__init__.py": "# Generated by opgen. A table is read at its op's first use.\n",
        "tests/test__specs.py": render("index_test.py.j2", package=package),
    }
