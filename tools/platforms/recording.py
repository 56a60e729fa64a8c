"""Chooses an op's fixed calls from the cases of its generated suite."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping

import numpy as np

import opgen
from opgen.build.library import Library
from opgen.project import read_project
from opgen.runtime.op import signature_of
from opgen.testing.case import Case
from opgen.testing.cases.catalogue import Catalogue, Group
from opgen.testing.cases.families import FAMILIES
from opgen.testing.cases.variants import spread
from opgen.testing.definition import define
from tools.platforms.calls import Call
from tools.platforms.place import ROOT

# How many variants get each family. Those of values depend most on the dtype.
THOROUGH = dict.fromkeys(FAMILIES, 1) | {
    "random": 12,
    "specials": 24,
    "codes": 8,
    "lengths": 2,
}
_MOST_WITHOUT_INPUTS = 8  # Such calls are found by trial, which is slow.


@functools.cache
def _library() -> Library:
    project = read_project(ROOT)
    assert project is not None
    return Library.of_project(project)


def record(op: str, families: Mapping[str, int] = THOROUGH) -> Iterator[Call]:
    signature = signature_of(getattr(opgen.ops, op))
    catalogue = Catalogue(
        define(signature, _library()[(signature.forward or signature).name].checks)
    )
    for name, case in _cases(catalogue, families):
        if _needs_only_declared_packages(case):
            for number, layout in enumerate(case.layouts):
                label = f"{op} {name}.{number}: {case.summary(0)}, {layout}"
                yield Call(op, label, case.size, case.request(layout))


def _cases(catalogue: Catalogue, families: Mapping[str, int]) -> Iterator[tuple[str, Case]]:
    signature = catalogue.signature
    for family, count in families.items():
        fitting = [v for v in catalogue.variants if FAMILIES[family].applies(signature, v)]
        count = count if signature.inputs else min(count, _MOST_WITHOUT_INPUTS)
        for position in spread(fitting, count, f"{signature.name} {family}"):
            group = Group(fitting[position], family)
            for number, case in enumerate(catalogue.cases(group), 1):
                yield f"{group}/{number}", case
    if "specials" in families:
        for special in range(len(signature.specials)):
            for number, case in enumerate(catalogue.special_cases(special), 1):
                yield f"special{special + 1}/{number}", case


def _needs_only_declared_packages(case: Case) -> bool:
    """hifloat8 is then covered as uint8 codes."""
    arrays = [value for value in case.arguments.values() if isinstance(value, np.ndarray)]
    return not any("en_dtypes" in array.dtype.type.__module__ for array in arrays)
