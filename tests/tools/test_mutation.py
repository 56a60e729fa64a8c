import re

import pytest
import yaml

from opgen.build.library import Library
from opgen.project import PACKAGE_FOLDER
from tools.mutation.__main__ import Result, summarise
from tools.mutation.mutants import faults_of, mutants_of

ROOT = PACKAGE_FOLDER.parent
LIBRARY = Library()


def data(name):
    return yaml.safe_load((ROOT / "tools" / "mutation" / name).read_text())


def results(**counts):
    return [Result("op", "name", "operator", v, "") for v, n in counts.items() for _ in range(n)]


@pytest.mark.parametrize(
    ("counts", "passes"),
    [
        ({"caught": 3, "equivalent": 2}, True),
        ({"caught": 99, "survived": 1}, False),
        ({"caught": 99, "error": 1}, False),
        ({"equivalent": 1}, False),
    ],
)
def test_verdict(counts, passes):
    assert summarise(results(**counts))[1] is passes


def test_a_mutant_changes_one_thing():
    spec = LIBRARY["minimum"]
    by_name = {mutant.name: mutant.spec for mutant in mutants_of(spec)}
    swapped = by_name["min(x, other) -> max(x, other)"]
    assert swapped.body.value == "y = max(x, other)"
    assert (swapped.specials, swapped.checks) == (spec.specials, spec.checks)
    assert by_name["drop when T == bool"].specials[0].body is None


def test_each_listed_equivalent_is_still_a_mutant():
    for op, reasons in data("equivalent.yaml").items():
        assert reasons.keys() <= {mutant.name for mutant in mutants_of(LIBRARY[op])}
        assert all(reasons.values())


def test_each_fault_still_has_its_place():
    for op in {op for entry in data("faults.yaml").values() for op in entry["ops"]}:
        kernel = (ROOT / "generated" / "kernels" / f"{op}.pyx").read_text()
        for name, _, _, fault, *_ in faults_of(LIBRARY[op]):
            header = PACKAGE_FOLDER / "native" / "maths" / fault.file
            text = kernel if fault.file == "kernel" else header.read_text()
            assert re.search(fault.pattern, text), name
            assert re.search(f"# ---- .*{fault.kernels}", kernel), name
