import pytest
import yaml

from opgen.spec.yaml import document


@pytest.fixture(params=["CSafeLoader", "SafeLoader"])
def yaml_loader(request, monkeypatch):
    """PyYAML may be installed with or without libyaml."""
    if not hasattr(yaml, request.param):
        pytest.skip("this PyYAML has no libyaml")
    monkeypatch.setattr(document, "_LOADER", getattr(yaml, request.param))
