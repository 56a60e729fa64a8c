"""What can go wrong while a body is typed, and the limits on its size."""

from __future__ import annotations

from opgen.graph.graph import AnyNode, Graph
from opgen.spec import limits


class BodyError(Exception):
    """A fault in a body. Whoever knows the place in the spec adds it."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint = cause, hint


class NeedsArrays(BodyError):
    """What only an indexed body can do. A body with declared shapes is then lowered as one."""


class TooLarge(Exception):
    """A body is past a limit. Nothing more is lowered, so that the refusal comes quickly."""


class LimitedGraph(Graph):
    steps = 0
    is_limited = True  # A target's rewrites add to it once the body is done.

    def step(self) -> None:
        """Counts work, which calls can multiply without adding a value."""
        self.steps += 1
        if self.steps > limits.MAX_STEPS:
            raise TooLarge(f"with its calls written out, the body is over {limits.MAX_STEPS} steps")
        if len(self.nodes) > limits.MAX_VALUES:
            raise TooLarge(f"the body computes more than {limits.MAX_VALUES} values")

    def add(self, node: AnyNode, name: str = "") -> AnyNode:
        if self.is_limited:
            self.step()
        return super().add(node, name)
