"""The typed graph that a body becomes. Equal expressions are one node."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from opgen.dtypes import DType
from opgen.spec import limits


class BodyError(Exception):
    """A fault in a body. Whoever knows the place in the spec adds it."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint = cause, hint


class TooLarge(Exception):
    """A body is past a limit. Nothing more is lowered, so that the refusal comes quickly."""


class Level(IntEnum):
    """How often a value changes."""

    CALL = 0
    ROW = 1
    ELEMENT = 2


@dataclass(eq=False)
class Node:
    """One value.

    | op         | data                 | meaning                                              |
    |------------|----------------------|------------------------------------------------------|
    | constant   | its repr             |                                                      |
    | parameter  | a kernels.Parameter  | an attr, a size or a one-value input, from the caller |
    | input      | a kernels.Source     | an element of an array, in its compute type          |
    | index      |                      | the position in the row                              |
    | origin     |                      | the position at which a fold's run starts            |
    | beat       | (period, remainder)  | a test of the position, inside a scan's step         |
    | primitive  | its name             |                                                      |
    | helper     | its name             | a call of inline Cython                              |
    | cast       |                      | args: value, mode, saturate; a code if dtype is narrow |
    | code       |                      | a 16-bit input as it is stored                       |
    | decode     |                      | a narrow code's value                                |
    | bitcast    |                      |                                                      |
    | state      | (key, field, side)   | a field of a fold, inside its step or merge          |
    | total      | (Fold, field)        | that field after the row's last element              |
    | running    | (Fold, field)        | that field after this element                        |
    """

    op: str
    dtype: DType
    args: tuple[Node, ...]
    data: Any
    number: int  # operands have lower numbers
    level: Level
    stage: int  # the first pass in which it can be known
    carried: bool  # whether it depends on a fold's state
    name: str = ""  # from the spec, if it was given one


@dataclass(eq=False)
class Fold:
    """State that is updated by each element of a row.

    With `merge`, the elements may be dealt over several states, which are merged afterwards.
    Without it they are taken strictly in order.
    """

    name: str
    state: tuple[Node, ...]
    initial: tuple[Node, ...]
    step: tuple[Node, ...]
    other: tuple[Node, ...] = ()
    merge: tuple[Node, ...] = ()
    rounds: bool = False  # whether the order of merging can change the result
    lane_merge: tuple[Node, ...] = ()  # a cheaper `merge`, for the lanes of one chunk
    is_quick: bool = False  # whether a step in order takes only about a cycle

    @property
    def sequential(self) -> bool:
        return not self.merge

    @property
    def roots(self) -> tuple[Node, ...]:
        return self.initial + self.step + self.merge

    @property
    def stage(self) -> int:
        return max(node.stage for node in self.roots)


_PER_ELEMENT = ("input", "index", "origin", "beat", "state", "running")
_OWN_LEVELS = {**dict.fromkeys(_PER_ELEMENT, Level.ELEMENT), "total": Level.ROW}


@dataclass
class Graph:
    nodes: dict[tuple[Any, ...], Node] = field(default_factory=dict)
    folds: dict[tuple[Any, ...], Fold] = field(default_factory=dict)
    steps: int = 0

    def step(self) -> None:
        """Counts work, which calls can multiply without adding a value."""
        self.steps += 1
        if self.steps > limits.MAX_STEPS:
            raise TooLarge(f"with its calls written out, the body is over {limits.MAX_STEPS} steps")

    def node(self, op: str, dtype: DType, args: tuple[Node, ...] = (), data: Any = None) -> Node:
        self.step()
        key = (op, dtype.code, args, data)
        if key not in self.nodes:
            if len(self.nodes) >= limits.MAX_VALUES:
                raise TooLarge(f"the body computes more than {limits.MAX_VALUES} values")
            level = _OWN_LEVELS.get(op, max((arg.level for arg in args), default=Level.CALL))
            stage = max((arg.stage for arg in args), default=0)
            if op in ("total", "running"):
                stage = data[0].stage + (op == "total")
            carried = op == "state" or any(arg.carried for arg in args)
            self.nodes[key] = Node(op, dtype, args, data, len(self.nodes), level, stage, carried)
        return self.nodes[key]


def operands(node: Node) -> tuple[Node, ...]:
    """Everything that `node` depends on directly, through folds too."""
    return node.data[0].roots if node.op in ("total", "running") else node.args


def reachable(
    roots: Iterable[Node], follow: Callable[[Node], Iterable[Node]] = operands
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
