import sys
from pathlib import Path

import pytest
from hypothesis.internal.conjecture import providers

# benchmarks/ and tools/ are not installed.
sys.path.append(str(Path(__file__).resolve().parents[1]))


@pytest.fixture(autouse=True, scope="session")
def examples_depend_on_the_seed_alone():
    """Hypothesis also draws constants from whichever modules a worker has imported by then."""
    with pytest.MonkeyPatch.context() as patch:
        if hasattr(providers, "_local_constants"):
            patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield
