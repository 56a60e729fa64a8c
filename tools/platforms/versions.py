"""Builds and tests with each supported Python, and with the oldest dependencies."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from opgen.toolchain import build_isas
from tools.platforms.place import CheckError, Place, make_environment, requirements
from tools.platforms.same_bits import Reference

# The Python of each, and whether its dependencies are the oldest that pyproject.toml allows.
ENVIRONMENTS = {"oldest": ("3.11", True), "3.12": ("3.12", False), "3.13": ("3.13", False)}

_TEST_TOOLS = ("hypothesis", "pytest-xdist")
_SHOWN = "import sys, numpy, Cython, ml_dtypes as m; " + (
    "print('Python', sys.version.split()[0], 'NumPy', numpy.__version__, "
    "'Cython', Cython.__version__, 'ml_dtypes', m.__version__)"
)
_HAND_WRITTEN = ("tests/runtime", "tests/trust/test_processes.py", "tests/build/test_load.py")
# The fixed calls cover the other families, whose references are slow.
_GENERATED = "not test_accepted or cpu-float32-random or cpu-bfloat16-random"


def _find_python(version: str) -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    installed = sorted(pyenv.glob(f"versions/{version}.*/bin/python"))
    for program in filter(None, [shutil.which(f"python{version}"), *installed]):
        # pyenv puts a program of this name on the path even when it cannot run.
        if subprocess.run([program, "-c", ""], capture_output=True).returncode == 0:
            return str(program)
    raise CheckError(f"python{version} is neither on the path nor installed by pyenv")


def _check_one(name: str, reference: Reference, jobs: int) -> None:
    version, oldest = ENVIRONMENTS[name]
    packages = [*requirements(oldest=oldest), *_TEST_TOOLS]
    python = make_environment(name, _find_python(version), packages)
    # What differs here is Python's and NumPy's interface, so the quickest build will do.
    place = Place.fresh(name, [python], CFLAGS="-Og", OPGEN_BUILD_ISAS=build_isas()[0])
    place.run("-c", _SHOWN)
    place.run("-m", "opgen", "build", "--check")
    place.build((), jobs)
    reference.compare(name, place, jobs)
    pytest = ("-m", "pytest", "-q", f"-n{jobs}")
    place.run(*pytest, *_HAND_WRITTEN)
    place.run(*pytest, "generated/tests", "-k", _GENERATED)


def check(names: Sequence[str], jobs: int) -> None:
    reference, failed = Reference((), "versions"), []
    for name in names:
        try:
            _check_one(name, reference, jobs)
        except CheckError as error:
            print(f"{name}: {error}", file=sys.stderr, flush=True)
            failed.append(name)
    if failed:
        raise CheckError(f"failed or could not be run: {', '.join(failed)}")
