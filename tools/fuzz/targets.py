"""Each thing that is fuzzed: what is done with an input, and the inputs to start from."""

from __future__ import annotations

import contextlib
import itertools
import json
import math
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from opgen import compiler
from opgen.build.library import Library
from opgen.dtypes import DTYPES
from opgen.errors import OpError
from opgen.signature.model import Signature
from opgen.signature.resolve import Resolver
from opgen.signature.scope import Operand
from opgen.spec.model import Spec
from opgen.testing.definition import define
from tools.fuzz import oracles

ROOT = Path(__file__).resolve().parents[2]
EXPORTED = ROOT / "tests" / "testing" / "exported_v1"

# A spec with more combinations of dtypes is only read, since lowering them all teaches little.
_MOST_COMBINATIONS = 32

# It declares the names that are commonest in the built-in specs, so that their code fits in.
_HOST = """\
archs: [cpu]
inputs: {{x: "T[..., n]", other: T = None}}
attrs:
  axis: int = -1
  eps: float = None
  alpha: number = 1
  keepdims: bool = False
  mode: enum(none, floor, trunc) = floor
  dtype: D = float32
  shape: shape = ()
outputs: {{y: {output}}}
dtypes: {{T: [float16, int32], D: [float32], R: {derived}}}
compute: {compute}
axis: axis
dynamic: [mode]
defaults: {{eps: {default}}}
require: [{{check: {check}, error: {error}}}]
define: {define}
body: {body}
special: [{{when: {when}, body: y = 0}}]
test: {{reference: {reference}, examples: [True]}}
"""
_PARTS = {
    "body": "y = f(x, alpha) if other is None else other",
    "define": "def f(a, b): return a + b",
    "check": "eps >= 0",
    "error": "got {eps}",
    "when": "x.size == 1",
    "output": "R",
    "default": "1e-6",
    "derived": "T",
    "compute": "float32 if is_float(T) else T",
    "reference": "y = x",
}


class Target(NamedTuple):
    run: Callable[[bytes], object]
    seeds: list[bytes]


def _spec_texts() -> list[bytes]:
    patterns = ("specs/*.yaml", "examples/**/specs/*.yaml", "tests/**/*.yaml")
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def spec_target(scratch: Path) -> Target:
    """The bytes of a file."""
    library = Library()

    def run(data: bytes) -> None:
        if spec := oracles.read(data, library):
            tables = spec.signature.dtypes.values()
            if sum(math.prod(map(len, lists.values())) for lists in tables) <= _MOST_COMBINATIONS:
                oracles.translate(spec, library)

    return Target(run, _spec_texts())


def _code_in(spec: Spec) -> Iterator[tuple[str, str]]:
    signature = spec.signature
    yield from (("body", text.value) for text in [spec.body] if text)
    yield from (("define", text.value) for text in spec.defines)
    yield from (("check", rule.check) for rule in signature.rules)
    yield from (("when", special.when) for special in signature.specials)
    yield from (("output", f"R{output.shape}") for output in signature.outputs)
    yield from (("default", attr.fallback) for attr in signature.attrs if attr.fallback)
    yield from (("derived", source) for source in signature.derived.values())
    yield from (("compute", source) for source in signature.compute.values())


def _call(signature: Signature) -> None:
    """An accepted signature takes or refuses each call."""
    resolver = Resolver(signature)
    for shape, name, alpha in itertools.product([(0,), (2, 3)], ["float16", "int32"], [0, 1e300]):
        x = Operand(shape, DTYPES[name], numpy=DTYPES[name].numpy)
        values = [x, x if alpha else None, -1, None, alpha, False, "none", "float32", shape]
        with contextlib.suppress(OpError), oracles.running_no_text():
            resolver.resolve(values, [None], "cpu")


def expression_target(scratch: Path) -> Target:
    """The name of a part of a sound spec, a colon, and the code to put there."""
    library = Library()

    def run(data: bytes) -> None:
        part, _, code = data.decode(errors="replace").partition(":")
        if part in _PARTS:
            parts = (_PARTS | {part: code}).items()
            spec = oracles.read(_HOST.format(**{k: json.dumps(v) for k, v in parts}).encode())
            if spec and (compiled := oracles.translate(spec, library)):
                _call(compiled.signature)

    specs = filter(None, map(oracles.read, _spec_texts()))
    pieces = {*_PARTS.items(), *(piece for spec in specs for piece in _code_in(spec))}
    return Target(run, [f"{part}:{code}".encode() for part, code in sorted(pieces)])


def manifest_target(scratch: Path) -> Target:
    """The manifest of the kept folder of cases."""
    folder, library = scratch / "cases", Library()
    shutil.copytree(EXPORTED, folder, dirs_exist_ok=True)
    whole = (EXPORTED / "manifest.json").read_bytes()
    document = json.loads(whole)
    spec = library[document["op"]]
    definition = define(compiler.analyse(spec, library).signature, spec.checks)
    singles = [json.dumps(document | {"cases": [case]}).encode() for case in document["cases"]]
    return Target(lambda data: oracles.check_manifest(definition, folder, data), [whole, *singles])


TARGETS = {"spec": spec_target, "expression": expression_target, "manifest": manifest_target}
