"""The functions that come with opgen: the prelude's, and those that built-in specs define."""

from __future__ import annotations

import ast
import functools
from importlib import resources
from pathlib import Path

from opgen.project import BUILT_IN_SPECS
from opgen.spec.model import Spec
from opgen.spec.reader import read_spec

# The functions that every spec may call. The prelude's others serve these, and are free to change.
# Users copy the built-in specs, so whatever one of those calls is public for ever.
PUBLIC_PRELUDE = (
    *("square", "rsqrt", "relu", "isfinite", "sign", "clamp", "logistic", "silu", "log1p_exp"),
    *("cast_like", "wide_sum", "wide_mean", "wide_sum_of_squares", "safe_mean"),
    *("variance", "over_root_mean_square", "standardized"),
)


@functools.cache
def prelude() -> dict[str, ast.FunctionDef]:
    source = resources.files("opgen.frontend").joinpath("prelude.txt").read_text(encoding="utf-8")
    return {tree.name: tree for tree in ast.parse(source).body if isinstance(tree, ast.FunctionDef)}


@functools.cache
def built_in_spec(name: str) -> Spec | None:
    path = BUILT_IN_SPECS / f"{name}.yaml"
    return read_spec(path) if path.is_file() else None


def is_built_in(spec: Spec) -> bool:
    return Path(spec.path).resolve().parent == BUILT_IN_SPECS


@functools.cache
def spec_defining(function: str) -> Spec:
    """A public function that is an op's own formula stands in that op's spec."""
    head = f"def {function}(".encode()
    return next(
        read_spec(p) for p in sorted(BUILT_IN_SPECS.glob("*.yaml")) if head in p.read_bytes()
    )
