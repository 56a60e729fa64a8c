import inspect
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from workspace import edit, spec_text

import opgen
from opgen.runtime.op import op_of

THREE = np.float32([3])


@pytest.fixture
def spec(tmp_path):
    path = tmp_path / "twice.yml"
    path.write_text(spec_text())
    return path


def test_loading_after_an_edit_gives_the_new_op_and_keeps_the_old(spec):
    old = opgen.load(spec)
    assert opgen.load(str(spec)) is old
    edit(spec, "x * 2", "x * 5")
    new = opgen.load(spec)
    assert (old(THREE)[0], new(THREE)[0]) == (6, 15)
    assert list(spec.parent.iterdir()) == [spec]


def test_another_process_unpickles_it_for_another_isa(spec, workspace):
    pickled = pickle.dumps(opgen.load(spec))
    code = f"import numpy, pickle; print(pickle.loads({pickled!r})(numpy.float32([3])))"
    assert workspace.python("-c", code) == "[6.]\n"


def test_a_cached_load_imports_no_compiler_and_repairs_its_files(spec, workspace, tmp_path):
    opgen.load(spec)
    cache = tmp_path / "cache"
    shutil.copytree(
        workspace.environment["OPGEN_CACHE_DIR"],
        cache,
        ignore=shutil.ignore_patterns(".*", "__pycache__"),
    )
    for kernel in cache.glob("loaded/*/ops/_compiled/*.so"):
        kernel.write_bytes(b"damaged")
    code = (
        "import sys, numpy, opgen;print(opgen.load(sys.argv[1])(numpy.float32([3])), *sys.modules)"
    )
    result, *modules = workspace.python("-c", code, spec, OPGEN_CACHE_DIR=cache).split()
    assert result == "[6.]"
    assert not {"jinja2", "yaml", "Cython.Compiler", "opgen.compiler"} & set(modules)


def test_the_cache_may_go_before_the_first_call(spec, tmp_path):
    edit(spec, "x * 2", "x * 7")
    op = opgen.load(spec)
    folder = Path(inspect.getfile(op_of(op).function)).parents[1]
    folder.rename(tmp_path / "gone")
    assert op(THREE)[0] == 21
    assert opgen.load(spec) is op
    assert folder.exists()


def test_it_calls_the_specs_beside_it(spec):
    outer = spec.with_name("outer.yaml")
    outer.write_text(spec_text("outer", "twice(x) + 1"))
    assert opgen.load(outer)(THREE)[0] == 7


UNTESTED = """
    inputs: {x: float32}
    outputs: {y: float32}
    body: y = negative(x) * 4
"""


def test_text_becomes_an_op_and_needs_no_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    op = opgen.loads(UNTESTED, name="opposite")
    assert (op.__name__, op(THREE)[0]) == ("opposite", -12)
    assert opgen.loads(UNTESTED.encode(), "opposite") is op
    assert pickle.loads(pickle.dumps(op)) is op
    assert list(tmp_path.iterdir()) == []


def test_a_file_needs_a_test_only_in_a_project(workspace):
    path = workspace.root / "specs" / "opposite.yaml"
    path.write_text(UNTESTED)
    assert opgen.load(path)(THREE)[0] == -12
    assert "a spec needs `test`" in workspace.python("-m", "opgen", "build", status=1)


@pytest.mark.parametrize(
    ("text", "name", "error", "message"),
    [
        (UNTESTED.replace("(x)", "(z)"), "op", opgen.SpecError, "<op>:4:24: .*unknown name 'z'"),
        (UNTESTED + "    test: {examples: [True]}", "op", opgen.SpecError, "needs `reference`"),
        ("doc: \ud800", "op", opgen.SpecError, "UTF-8"),
        (UNTESTED, "../op", opgen.SpecError, "'../op' cannot name an op"),
        (Path("op.yaml"), "op", TypeError, "`load` takes a path"),
    ],
)
def test_bad_text(text, name, error, message):
    with pytest.raises(error, match=message):
        opgen.loads(text, name=name)


def test_bad_and_missing_specs(spec):
    edit(spec, "x * 2", "z * 2")
    with pytest.raises(opgen.SpecError, match=r"twice\.yml:4:11: "):
        opgen.load(spec)
    for path in (spec.with_name("absent.yaml"), spec.parent):
        with pytest.raises(opgen.SpecError, match="cannot read"):
            opgen.load(path)


def test_a_cache_that_cannot_be_written(spec, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(spec))
    edit(spec, "x * 2", "x * 11")
    with pytest.raises(opgen.BuildError, match="set OPGEN_CACHE_DIR"):
        opgen.load(spec)
