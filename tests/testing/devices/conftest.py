import pytest


@pytest.fixture(autouse=True)
def _quick(specs_read_once, monkeypatch):
    monkeypatch.setattr("opgen.testing.conformance.runs._SECONDS_SHRINKING", 0)
