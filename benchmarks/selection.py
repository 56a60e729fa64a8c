"""Each op's family, and which of its cases the published run has."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import yaml

from benchmarks.cases import Case, build_case, dtypes_of
from benchmarks.subjects import Subject
from opgen.project import BUILT_IN_SPECS

EVERYDAY = ("maps", "reductions", "scans", "norms", "softmax")
SPECIAL = ("sorting", "generators", "quantizers")
FAMILIES = (*EVERYDAY, *SPECIAL, "models", "own ops")


@functools.cache
def listed() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_name("selection.yaml").read_text()))


def family_of(subject: Subject) -> str:
    if subject.path.parent != BUILT_IN_SPECS:
        return "own ops"
    for family, ops in listed()["families"].items():
        if subject.path.stem in ops:
            return str(family)
    signature = subject.signature
    if not signature.inputs:
        return "generators"
    if signature.indexed:
        return "models"
    case = build_case(subject, "medium", dtypes_of(subject)[0], "base")
    assert case is not None
    if all(output.size < case.size for output in case.outputs):
        return "reductions"
    return "scans" if any(attr.name == signature.axis for attr in signature.attrs) else "maps"


def is_published(subject: Subject, case: Case) -> bool:
    first = dtypes_of(subject)[0]
    if case.dtype == first and case.variant in ("base", "tensors"):
        return True
    word = case.dtype if case.variant == "base" else case.variant
    return case.size_name != "small" and case.path.stem in listed()["further"].get(word, ())
