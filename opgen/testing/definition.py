"""What is known of an op when it is tested: its signature and its `test:` block, never its body."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from opgen.signature.model import Signature

if TYPE_CHECKING:
    from opgen.spec.model import Checks, Text

Bounds = tuple[int | float, int | float]


@dataclass(frozen=True)
class Tolerance:
    """An entry of `test.tolerance`."""

    when: str = "True"
    ulp: float = 0
    scale: str = ""
    plus: str = ""
    outputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Definition:
    signature: Signature
    reference: str
    examples: tuple[str, ...] = ()
    domain: Mapping[str, Bounds] = field(default_factory=dict)
    tolerances: tuple[Tolerance, ...] = ()
    cases: tuple[str, ...] = ()
    peers: Mapping[str, str] = field(default_factory=dict)
    canonical: str = ""

    @property
    def name(self) -> str:
        return self.signature.name


def _source(text: Text | None) -> str:
    return "" if text is None else text.value.strip()


def define(signature: Signature, checks: Checks, conforming: bool = False) -> Definition:
    """`signature` must be the compiled one, which says which outputs have one value a row.

    `conforming` adds what the spec allows to other implementations only.
    """
    return Definition(
        signature,
        checks.reference.value,
        tuple(map(_source, checks.examples)),
        dict(checks.domain),
        tuple(
            Tolerance(t.when.strip(), t.ulp, _source(t.scale), _source(t.plus), t.outputs)
            for t in checks.conform_tolerances * conforming + checks.tolerances
        ),
        tuple(map(_source, checks.cases)),
        {library: text.value for library, text in checks.peers.items()},
        checks.canonical.value if checks.canonical else "",
    )
