"""Generated tests do not pass on a build of specs that have since changed."""

import shutil
import types

import pytest
from workspace import edit

from opgen.build.freshness import require_all_built, require_built


def package(folder, names=("twice",)):
    return types.SimpleNamespace(__path__=[str(folder)], __all__=list(names))


def check(project, name="twice", ops=None):
    ops = package(ops or project.generated / "ops")
    require_built(str(project.generated / f"tests/test_{name}.py"), ops, name)


def fails(message="run `opgen build`"):
    return pytest.raises(pytest.fail.Exception, match=message)


def test_pytest_says_to_build(built):
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    built.add_spec("thrice", "x * 3")
    output = built.python("-m", "pytest", "-q", "--continue-on-collection-errors", status=1)
    assert "twice.py does not match specs/twice.yaml; run `opgen build`" in output
    assert "differ in thrice; run `opgen build`" in output


@pytest.mark.parametrize(
    ("old", "new"),
    [("x * 2", "x * 5"), ("x + x", "x - x"), ("float32([2])", "float32([3])"), ("x * 2", "z")],
)
def test_any_edit_that_matters_fails(built, old, new):
    spec = built.root / "specs/twice.yaml"
    edit(spec, "inputs", "# This changes nothing.\ninputs")
    check(built)
    edit(spec, old, new)
    with fails():
        check(built)


def test_an_edit_to_a_called_spec_fails_until_the_caller_is_built(built, cli):
    built.add_spec("outer", "twice(x) + 1")
    cli("build")
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    cli("build", "twice")
    check(built)
    with fails():
        check(built, "outer")


def test_added_and_deleted_specs(built):
    everything = str(built.generated / "tests/test__specs.py"), package(built.generated / "ops")
    require_all_built(*everything)
    built.add_spec("broken", "z")
    check(built)
    with fails("differ in broken;"):
        require_all_built(*everything)
    (built.root / "specs/twice.yaml").unlink()
    with fails("no spec of twice;"):
        check(built)


def test_installed_ops_must_match_too_unless_the_tests_have_left_the_project(built, cli, tmp_path):
    installed = shutil.copytree(built.generated / "ops", tmp_path / "site/myops/ops")
    check(built, ops=installed)
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    cli("build")
    with fails("install myops again"):
        check(built, ops=installed)
    require_built(str(tmp_path / "tests/test_twice.py"), package(installed), "twice")
