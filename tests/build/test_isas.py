import pickle

import pytest
from workspace import edit

import opgen

PLAINEST, BEST = opgen.available_isas()[0], opgen.available_isas()[-1]
SHOW = "import opgen; from myops import ops; print(opgen.plan(ops.twice, numpy.float32([3])))"

pytestmark = pytest.mark.skipif(PLAINEST == BEST, reason="one ISA only")


def compiled(workspace):
    return {path.name.split(".")[2] for path in workspace.generated.glob("ops/_compiled/*.so")}


@pytest.fixture
def in_place(workspace, cli, monkeypatch):
    monkeypatch.delenv("OPGEN_BUILD_ISAS")
    monkeypatch.delenv("OPGEN_ISA", raising=False)
    cli("build")
    assert compiled(workspace) == {BEST}
    return workspace


def test_another_isa_is_compiled_at_its_first_use(in_place):
    assert PLAINEST in in_place.python("-c", f"import numpy; {SHOW}", OPGEN_ISA=PLAINEST)
    assert compiled(in_place) == {PLAINEST, BEST}
    assert in_place.call(OPGEN_ISA=PLAINEST, CC="/no/compiler") == 6


def test_the_build_adds_the_isa_that_is_chosen(in_place, cli, monkeypatch):
    monkeypatch.setenv("OPGEN_ISA", PLAINEST.upper())
    cli("build")
    assert compiled(in_place) == {PLAINEST, BEST}


def test_a_kernel_that_cannot_be_made_names_the_command(in_place):
    remedy = f"run `OPGEN_BUILD_ISAS={PLAINEST} opgen build`"
    said = in_place.python("-c", f"import numpy; {SHOW}", status=1, CC="/no/compiler")
    assert "'/no/compiler', which was not found" in said and remedy in said
    edit(in_place.generated / "kernels/twice.pyx", "ABI_VERSION", "# edited\nABI_VERSION")
    said = in_place.python("-c", f"import numpy; {SHOW}", status=1)
    assert "has changed since the op was built" in said and remedy in said
    assert compiled(in_place) == {BEST}


def test_a_loaded_op_follows_its_pickle_to_another_isa(workspace):
    (workspace.root / "op.pickle").write_bytes(pickle.dumps(opgen.load("specs/twice.yaml")))
    code = (
        "import numpy, opgen, pickle; op = pickle.load(open('op.pickle', 'rb')); "
        "x = numpy.float32([3]); print(op(x), opgen.plan(op, x))"
    )
    shown = workspace.python("-c", code, OPGEN_ISA=PLAINEST)
    assert shown.startswith("[6.]") and PLAINEST in shown
