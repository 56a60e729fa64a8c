import pytest


@pytest.fixture(scope="module", autouse=True)
def _apart(private_cache):
    """Every module here builds specs."""
