"""Which facts about a call decide its plan, and so belong in the dispatcher's key."""

from opgen.runtime import _core
from opgen.runtime.kernels import Kernel, Table
from opgen.signature import expression
from opgen.signature.model import Input, Output, Signature


def _expressions(signature: Signature) -> list[str]:
    specials = signature.specials
    sources = [rule.check for rule in signature.rules] + [o.shape for o in signature.all_outputs]
    sources += [text for special in specials for text in (special.when, *special.dtypes.values())]
    sources += [size for declared in signature.inputs for size in declared.axes.sizes]
    sources += [attr.fallback for attr in signature.attrs]
    return [source for source in sources if source]


def _attrs_of(signature: Signature, *kinds: str) -> list[int]:
    numbered = enumerate(signature.attrs, len(signature.inputs))
    return [position for position, attr in numbered if attr.kind in kinds]


def _by_value(table: Table) -> list[int]:
    """The attrs whose values decide a plan. Other numbers are read anew at each call."""
    signature = table.signature
    read = {name for source in _expressions(signature) for name in expression.values_read(source)}
    read.update(signature.row_attrs)
    fed = {parameter.name for kernel in table.kernels for parameter in kernel.parameters}
    read.update(*[expression.values_read(source) for source in fed if not source.isidentifier()])
    # A value that is clamped, or truncated to an integer dtype, is the planner's to look at.
    read |= {p.name for kernel in table.kernels for p in kernel.parameters if p.policy == "clamp"}
    return [
        position
        for position, attr in enumerate(signature.attrs, len(signature.inputs))
        if attr.name in read or attr.kind not in ("int", "float", "number")
    ]


def read_anew(table: Table) -> set[int]:
    """Of a backward op: the attrs of which only the type decides a plan."""
    assert table.signature.forward is not None
    forward = table._replace(signature=table.signature.forward)
    numbers = {*_attrs_of(forward.signature, "int", "float", "number")} - {*_by_value(forward)}
    return {position + len(table.signature.grad_outputs) for position in numbers}


def traced(table: Table) -> list[int]:
    """Those of `_by_value` in which the calls of one family may differ."""
    signature = table.signature
    numbers = _attrs_of(signature, "int", "float", "number", "shape")
    chosen = [position for position in _by_value(table) if position in numbers]
    return [n for n in chosen if signature.parameters[n].name != signature.axis]


def _takes_any_shape(table: Table) -> bool:
    """Whether nothing but the rank of contiguous, equally shaped arrays matters to a plan."""
    signature, kernels = table.signature, table.kernels
    read = {name for source in _expressions(signature) for name in expression.mentions(source)}
    read |= {parameter.name for kernel in kernels for parameter in kernel.parameters}
    shaped: list[Input | Output] = [*signature.inputs, *signature.all_outputs]
    return (
        all(isinstance(kernel, Kernel) and kernel.is_map for kernel in kernels)
        and not read & {".shape", ".size", "count()"}
        and not any(own.shape not in (None, "") for own in shaped)
        and signature.geometry.is_plain
    )


def configure(dispatcher: _core.Dispatcher, table: Table) -> None:
    own = table.signature
    dispatcher.configure(
        len(own.inputs),
        len(own.parameters),
        len(own.outputs),
        updated=own.updated_positions,
        by_value=_by_value(table),
        traced=traced(table),
        floats=_attrs_of(own, "float", "number"),
        integers=_attrs_of(own, "float", "number", "int", "axes", "shape"),
        exact=[n for n, p in enumerate(own.parameters) if p.name in own.exact],
        any_shape=_takes_any_shape(table),
    )
