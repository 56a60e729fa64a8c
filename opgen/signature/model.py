"""What an op accepts and returns, as plain data. It says nothing of how values are computed.

Dtypes are held by name. A field called an expression holds source for `expression.evaluate`.
"""

import ast
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from opgen.archs import ARCHS, Arch
from opgen.signature.domain import Geometry

AttrKind = Literal["int", "float", "bool", "number", "enum", "axes", "shape", "dtype"]

PROMOTION_RULES = ("same", "by_kind", "by_kind_and_rank", "numpy", "to_float")
INTEGER_RULES = ("exact", "float64", "rounded", "refused")
BOUNDS = ("lower", "upper")

_EMPTY: Mapping[Any, Any] = {}


def backward_name(op: str) -> str:
    return f"{op}_backward"


def grad_name(array: str) -> str:
    return f"grad_{array}"


class DeclaredAxes(NamedTuple):
    """A declared shape. An array without one counts as `[...]`."""

    leading: bool  # whether it starts with `...`
    sizes: tuple[str, ...]  # an expression for each named axis: "3", "n" or "d // 2"


class Input(NamedTuple):
    name: str
    dtype: str  # a dtype, or a variable that has a list
    optional: bool = False
    shape: tuple[int | str, ...] | None = None  # sizes, names, expressions and one leading "..."

    @property
    def axes(self) -> DeclaredAxes:
        sizes = ("...",) if self.shape is None else tuple(map(str, self.shape))
        leading = sizes[:1] == ("...",)
        return DeclaredAxes(leading, sizes[leading:])

    @property
    def per_call(self) -> bool:
        """Whether it holds one value, and so takes no part in broadcasting."""
        return self.shape is not None and all(size == 1 for size in self.shape)


class Attr(NamedTuple):
    name: str
    kind: AttrKind
    required: bool = True
    default: Any = None  # None, a bool, a number, a tuple of ints, or an enum's or dtype's name
    choices: tuple[str, ...] = ()  # an enum's members
    variable: str = ""  # the dtype variable that a dtype attr sets
    aliases: Mapping[int | str, str] = _EMPTY  # other ways to give a member or a dtype
    fallback: str = ""  # an expression for the value when the caller gives None
    dynamic: bool = False  # an enum that reaches the kernel at run time
    takes_over: bool = False  # `fallback` names an attr, which counts as None once it is used

    @property
    def optional(self) -> bool:
        return not self.required and self.default is None


class Output(NamedTuple):
    name: str
    dtype: str  # a dtype or any dtype variable
    shape: str = ""  # an expression for a list of sizes, such as "[steps]"; "" if not written out
    per_row: bool = False  # the compiler infers this from the body
    updated: bool = False  # whether it is the input of this name, changed in place

    @property
    def axes(self) -> DeclaredAxes | None:
        """None if its rank is not known until the call."""
        written = ast.parse(self.shape or "[...]", mode="eval").body
        assert isinstance(written, ast.List)
        if any(isinstance(size, ast.Starred) for size in written.elts):
            return None
        sizes = tuple(map(ast.unparse, written.elts))
        leading = sizes[:1] == ("...",)
        return DeclaredAxes(leading, sizes[leading:])


class Rule(NamedTuple):
    check: str  # an expression
    error: str  # text in which {name} and {name.shape} are filled in
    status: int = 0  # 0 for the usual one


class Special(NamedTuple):
    when: str  # an expression
    dtypes: Mapping[str, str] = _EMPTY  # an expression for each variable that it sets anew
    outputs: tuple[Output, ...] = ()  # those that it declares anew


class Signature(NamedTuple):
    name: str
    inputs: tuple[Input, ...]
    attrs: tuple[Attr, ...]
    outputs: tuple[Output, ...]
    dtypes: Mapping[str, Mapping[str, tuple[str, ...]]]  # arch that has the op -> variable -> list
    promote: Mapping[str, str] = _EMPTY  # arch -> rule; "same" where absent
    derived: Mapping[str, str] = _EMPTY  # variable -> expression, which may use earlier ones
    compute: Mapping[str, str] = _EMPTY  # variable -> expression for the type its inputs load as
    combinations: tuple[Mapping[str, tuple[str, ...]], ...] = ()  # one must hold, if there are any
    axis: int | str = "all"  # a number, "all", or the name of an attr
    geometry: Geometry = Geometry()
    out_shape: Literal["exact", "size"] = "exact"
    rules: tuple[Rule, ...] = ()
    specials: tuple[Special, ...] = ()
    whole_kernel: bool = False  # whether inline Cython stands in place of a body
    independent_rows: bool = False  # whether that kernel treats each row by itself
    own_archs: tuple[Arch, ...] = ()  # those that the op's project declares
    integers: str = "exact"  # one of INTEGER_RULES: for those that a float dtype cannot hold
    bounds: Mapping[str, str] = _EMPTY  # input -> "lower" or "upper"
    # The variables and attrs that exact kernels read. The compiler infers these from the body.
    exact: tuple[str, ...] = ()
    # Whether only `...` broadcasts. The compiler infers this from a body; a kernel declares it.
    indexed: bool = False
    order: tuple[str, ...] = ()  # of the arguments in a call, if not that of `parameters`
    packed: tuple[str, ...] = ()  # the uint8 inputs that hold two four-bit codes in each byte
    grad: tuple[str, ...] = ()  # the inputs that its backward op gives gradients for
    forward: "Signature | None" = None  # of a backward op: what checks all but its first inputs

    @property
    def grad_outputs(self) -> tuple[str, ...]:
        """Of a backward op: the forward op's outputs whose gradients are its first inputs."""
        assert self.forward is not None
        first = self.inputs[: len(self.inputs) - len(self.forward.inputs)]
        return tuple([own.name.removeprefix(grad_name("")) for own in first])

    @property
    def updates(self) -> tuple[str, ...]:
        """The inputs that are changed in place. They are also the first of `outputs`."""
        return tuple([output.name for output in self.outputs if output.updated])

    @property
    def fresh_outputs(self) -> tuple[Output, ...]:
        """Those that are not updated inputs, and so have an entry in `out`."""
        return self.outputs[len(self.updates) :]

    @property
    def updated_positions(self) -> tuple[int, ...]:
        """Where each of `updates` stands among the arguments."""
        names = [declared.name for declared in self.inputs]
        return tuple(map(names.index, self.updates))

    @property
    def is_nest(self) -> bool:
        """Whether it has an indexed body, which is compiled to loop nests."""
        return self.indexed and not self.whole_kernel

    @property
    def takes_out(self) -> bool:
        return bool(self.fresh_outputs) and not self.sized_by_data

    @property
    def known_archs(self) -> tuple[Arch, ...]:
        return ARCHS + self.own_archs

    @property
    def parameters(self) -> tuple[Input | Attr, ...]:
        """The arguments, in the order in which the runtime takes them."""
        return self.inputs + self.attrs

    @property
    def positional(self) -> tuple[Input | Attr, ...]:
        """The arguments, in the order in which a caller gives them."""
        named = {parameter.name: parameter for parameter in self.parameters}
        return tuple([named[name] for name in self.order or named])

    @property
    def through_inputs(self) -> tuple[Input | Attr, ...]:
        """The positional arguments as far as the last input."""
        ends = [place + 1 for place, own in enumerate(self.positional) if isinstance(own, Input)]
        return self.positional[: max(ends, default=0)]

    @property
    def row_attrs(self) -> tuple[str, ...]:
        """The attrs that say where the rows lie."""
        return tuple(a.name for a in self.attrs if a.name in (self.axis, self.geometry.pitch))

    @property
    def size_names(self) -> tuple[str, ...]:
        """The names that inputs' shapes give to sizes."""
        sizes = (size for declared in self.inputs for size in declared.axes.sizes)
        taken = {attr.name for attr in self.attrs}
        return tuple(dict.fromkeys(s for s in sizes if s.isidentifier() and s not in taken))

    @property
    def variables(self) -> tuple[str, ...]:
        """The dtype variables that have lists."""
        return tuple(next(iter(self.dtypes.values())))

    @property
    def all_outputs(self) -> tuple[Output, ...]:
        """With those that special cases declare anew."""
        return self.outputs + tuple(o for special in self.specials for o in special.outputs)

    @property
    def sized_by_data(self) -> bool:
        """Whether some output's size depends on the data; such an op has no `out`."""
        return any("at_most(" in output.shape.replace(" ", "") for output in self.all_outputs)

    def outputs_of(self, special: int | None) -> tuple[Output, ...]:
        """The outputs as they stand in a special case, or in the general one."""
        if special is None:
            return self.outputs
        changed = {output.name: output for output in self.specials[special].outputs}
        return tuple(
            changed.get(output.name, output)._replace(per_row=output.per_row)
            for output in self.outputs
        )
