import functools
from pathlib import Path

import pytest

from opgen.cli import main
from opgen.conformance import find_definition

SPECS = Path(__file__).parent / "specs"


@pytest.fixture(scope="session")
def definition_of():
    """The definition of a spec beside these tests, or else of a built-in op."""

    @functools.cache
    def find(name):
        path = SPECS / f"{name}.yaml"
        return find_definition(str(path) if path.exists() else name)

    return find


@pytest.fixture
def specs_read_once(monkeypatch, definition_of):
    monkeypatch.setattr("opgen.conformance.find_definition", definition_of)


@pytest.fixture
def command(capfd):
    """Runs a command in this process, and returns its stdout and stderr."""

    def run(*words, status=0):
        capfd.readouterr()
        found = main([str(word) for word in words])
        output = capfd.readouterr()
        assert found == status, output
        return output

    return run
