"""The kinds of value. A target may add kinds of its own, as subclasses of `Node`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from opgen.dtypes import DType
from opgen.graph.operations import Operation
from opgen.signature.statics import Policy

Reduction = Literal["sum", "product", "max", "min", "any", "all", "argmax"]


@dataclass(eq=False)
class Node:
    """One value. A `Graph` keeps one node for equal expressions, and fills in the last fields."""

    dtype: DType
    args: tuple[Node, ...]
    name: str = field(default="", init=False)  # the spec's name for it, if it has one
    number: int = field(default=-1, init=False)  # operands have lower numbers
    varies: frozenset[Node] = field(default=frozenset(), init=False)  # indices and states

    @property
    def operands(self) -> tuple[Node, ...]:
        """Everything that it depends on directly."""
        return self.args

    @property
    def details(self) -> tuple[object, ...]:
        """What tells it from another node of its kind, dtype and arguments."""
        names: tuple[str, ...] = self.__match_args__[2:]
        return tuple([getattr(self, own) for own in names])

    @property
    def is_carried(self) -> bool:
        """Whether it depends on the state of a fold, and so belongs to that fold's step."""
        return any(isinstance(variable, State) for variable in self.varies)

    def free_variables(self) -> frozenset[Node]:
        return frozenset().union(*[operand.varies for operand in self.operands])

    def rebuilt(self, new: Mapping[Node, Node]) -> Self:
        """The same operation on other operands."""
        return replace(self, args=tuple([new[arg] for arg in self.args]))


@dataclass(eq=False)
class Constant(Node):
    value: int | float

    @property
    def details(self) -> tuple[object, ...]:
        return (repr(self.value),)  # 0.0 == -0.0, and NaN != NaN


@dataclass(eq=False)
class Argument(Node):
    """An attr, a size or a one-value input."""

    source: str
    policy: Policy = "refuse"


@dataclass(eq=False)
class Index(Node):
    """Runs from 0 up to `stop`, for each value of the indices in `args`.

    Without a `stop` it stands for all the axes that the body does not name.
    """

    label: str
    stop: Node | None = None

    def free_variables(self) -> frozenset[Node]:
        return super().free_variables() | {self}


@dataclass(eq=False)
class Load(Node):
    """An element of an input, at the subscripts in `args`, in its compute type."""

    array: str
    stored: DType
    is_residue: bool = False  # if so, it is what a float64 leaves out of the element


@dataclass(eq=False)
class Store(Node):
    """Writes `args[0]` to an output, at the subscripts that follow it."""

    array: str


@dataclass(eq=False)
class Primitive(Node):
    operation: Operation


@dataclass(eq=False)
class HelperCall(Node):
    """A call of a function that the spec gives in a target's own language."""

    function: str
    owner: str = ""  # the op whose spec has it, if that is another


@dataclass(eq=False)
class Cast(Node):
    """One rounding. `args` are the value, the mode and whether to saturate.

    For a narrow dtype the result is a code, which only `Decode`, `Bitcast` and `Store` take.
    """


@dataclass(eq=False)
class Decode(Node):
    """The value of a narrow code."""


@dataclass(eq=False)
class Bitcast(Node):
    """The same bits, as another dtype."""


@dataclass(eq=False)
class Usually(Node):
    """A condition, which a target may assume for as long as it goes on checking it."""


@dataclass(eq=False)
class ComputedAs(Node):
    """`args` are a plain definition, and the careful or fast form that gives the bits."""

    def free_variables(self) -> frozenset[Node]:
        return self.args[1].varies


@dataclass(eq=False)
class Scan(Node):
    """Running sums along an index. Its fields mean what those of `Reduce` do."""

    over: Index
    is_compensated: bool = False
    part: int = 0

    def free_variables(self) -> frozenset[Node]:
        return super().free_variables() | self.over.varies


@dataclass(eq=False)
class Reduce(Node):
    """Combines the values of `args[0]` over an index.

    With two arguments they are a pair's high and low parts, and `part` picks one of the result's.
    """

    over: Index
    kind: Reduction
    is_compensated: bool = False  # whether a float64 sum carries its rounding error along
    part: int = 0

    def free_variables(self) -> frozenset[Node]:
        return (super().free_variables() | self.over.varies) - {self.over}


@dataclass(eq=False)
class State(Node):
    """A field of a fold, as its step or its merge sees it."""

    serial: int

    def free_variables(self) -> frozenset[Node]:
        return frozenset({self})


@dataclass(frozen=True)
class Fold:
    """State that each value of an index updates.

    With `merge`, the values may be dealt over several states, which are merged afterwards.
    Without it they are taken strictly in order.
    """

    name: str
    over: Index
    state: tuple[Node, ...]
    initial: tuple[Node, ...]
    step: tuple[Node, ...]
    other: tuple[Node, ...] = ()  # the second state that `merge` reads
    merge: tuple[Node, ...] = ()
    rounds: bool = False  # whether the order of merging can change the result

    @property
    def is_ordered(self) -> bool:
        return not self.merge

    @property
    def roots(self) -> tuple[Node, ...]:
        return self.initial + self.step + self.merge


@dataclass(eq=False)
class Folded(Node):
    """A field of a fold's state."""

    fold: Fold
    field: int

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.fold.state + self.fold.other + self.fold.roots

    def free_variables(self) -> frozenset[Node]:
        fold = self.fold
        return (super().free_variables() | fold.over.varies) - {*fold.state, *fold.other}

    def rebuilt(self, new: Mapping[Node, Node]) -> Self:
        parts = ("state", "initial", "step", "other", "merge")
        changed = {part: tuple(new[node] for node in getattr(self.fold, part)) for part in parts}
        return replace(self, fold=replace(self.fold, **changed))  # type: ignore[arg-type]


@dataclass(eq=False)
class Running(Folded):
    """That field once this value of the index has been taken in."""


@dataclass(eq=False)
class Final(Folded):
    """That field once the last has."""

    def free_variables(self) -> frozenset[Node]:
        return super().free_variables() - {self.fold.over}


def reachable(
    roots: Iterable[Node], follow: Callable[[Node], Iterable[Node]] = lambda node: node.operands
) -> list[Node]:
    """The roots and all that `follow` leads to, operands first."""
    seen: set[Node] = set()
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        if node not in seen:
            seen.add(node)
            waiting += follow(node)
    return sorted(seen, key=lambda node: node.number)


def is_constant(node: Node, value: int | float) -> bool:
    return isinstance(node, Constant) and node.value == value


def is_primitive(node: Node, *names: str) -> bool:
    return isinstance(node, Primitive) and node.operation.name in names
