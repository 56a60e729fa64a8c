import os

import pytest
from workspace import Workspace

from opgen import toolchain
from opgen.cli import main
from opgen.project import PACKAGE_FOLDER


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """One cache for all these tests and all xdist's workers, apart from the user's."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "opgen-cache"


@pytest.fixture(autouse=True)
def _private_settings(shared_cache, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(shared_cache))
    for name in ("OPGEN_CACHE_MB", "OPGEN_BUILD_ISAS", "CFLAGS", "CPPFLAGS", "LDFLAGS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns what it printed."""

    def run(*words, status=0):
        capsys.readouterr()
        try:
            found = main([str(word) for word in words])
        except SystemExit as stop:
            found = stop.code
        output = "".join(capsys.readouterr())
        assert found == status, output
        return output

    return run


@pytest.fixture
def workspace(tmp_path, cli, monkeypatch):
    """A new project that is the working directory. It has one small op, for one ISA."""
    root = tmp_path / "a földer" / "myops"
    cli("init", root)
    (root / "specs" / "scale_shift.yaml").unlink()
    monkeypatch.chdir(root)
    plainest = toolchain.build_isas()[0]
    monkeypatch.setenv("OPGEN_BUILD_ISAS", plainest)
    environment = os.environ | {"OPGEN_ISA": plainest, "PYTHONPATH": str(PACKAGE_FOLDER.parent)}
    made = Workspace(root, environment)
    made.add_spec()
    return made


@pytest.fixture
def built(workspace, cli):
    cli("build")
    return workspace
