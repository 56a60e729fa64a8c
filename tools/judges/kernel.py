"""A kernel that is put before the judges."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

BOTH = ("bfloat16", "float16")


class Kernel(NamedTuple):
    """`function` takes and returns torch tensors. Its docstring says what sets it apart."""

    op: str
    function: Callable[..., Any]
    dtypes: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.function.__name__


class Shelf(list[Kernel]):
    def of(self, op: str, *dtypes: str) -> Callable[[Function], Function]:
        """A decorator that adds a kernel, for both 16-bit types unless some are named."""

        def add(function: Function) -> Function:
            self.append(Kernel(op, function, dtypes or BOTH))
            return function

        return add
