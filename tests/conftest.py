import os
import sys
from pathlib import Path

import pytest
from hypothesis.internal.conjecture import providers

from opgen import compiler
from opgen.spec.reader import parse_spec

# benchmarks/ and tools/ are not installed.
sys.path.append(str(Path(__file__).resolve().parents[1]))


@pytest.fixture(autouse=True, scope="session")
def examples_depend_on_the_seed_alone():
    """Hypothesis also draws constants from whichever modules a worker has imported by then."""
    with pytest.MonkeyPatch.context() as patch:
        if hasattr(providers, "_local_constants"):
            patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield


@pytest.fixture(scope="module")
def private_cache(tmp_path_factory):
    """One cache for all these tests and all xdist's workers, apart from the user's."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "opgen-cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPGEN_CACHE_DIR", str(folder))
        yield


@pytest.fixture(scope="session")
def compiled():
    """Turns a spec's text into its files, building nothing. Keywords are the ops it may call."""

    def run(text, name="op", **callees):
        def read(own, source):
            tests = "" if "\ntest:" in source else "\ntest: {reference: pass, examples: [True]}\n"
            return parse_spec((source + tests).encode(), own, f"{own}.yaml")

        library = {own: read(own, source) for own, source in {**callees, name: text}.items()}
        return compiler.compile_spec(library[name], library, "ops", f"{name}.yaml")

    return run
