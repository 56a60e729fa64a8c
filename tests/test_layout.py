"""What import-linter cannot hold: small folders, one class to a name, and no cycle at any depth."""

import collections
import graphlib
import re
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parents[1] / "opgen"
SOURCES = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".pyx", ".c", ".h")]


def test_a_folder_fits_on_a_screen():
    counts = collections.Counter(path.parent for path in SOURCES if path.stem != "__init__")
    assert {folder: count for folder, count in counts.items() if count > 20} == {}


def test_no_two_public_classes_share_a_name():
    homes = collections.defaultdict(list)
    for path in SOURCES:
        for name in re.findall(r"(?m)^(?:cdef )?class ([A-Z]\w*)", path.read_text("utf-8")):
            homes[name].append(str(path.relative_to(PACKAGE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_cycle_runs_through_a_package_and_its_own_modules():
    graph = grimp.build_graph("opgen", cache_dir=None)
    # An extension module, or the generated `opgen.ops`, is taken for its package.
    edges = {own: graph.find_modules_directly_imported_by(own) - {own} for own in graph.modules}
    graphlib.TopologicalSorter(edges).prepare()
