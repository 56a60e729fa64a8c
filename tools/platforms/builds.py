"""The builds whose bits are compared. Each returns a place whose Python imports that build."""

from __future__ import annotations

import platform
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from tools.platforms.place import (
    WORK,
    CheckError,
    Place,
    make_environment,
    require,
    requirements,
    run,
)

_AARCH64_LIBRARIES = "/usr/aarch64-linux-gnu"
# SSE3 and nothing later. NumPy 2.0 runs on it, while later ones need SSE4.2.
_OLD_CPU = "qemu64"


def _native(compiler: str, ops: Sequence[str], jobs: int) -> Place:
    require(compiler, f"`apt install {compiler}`")
    place = Place.fresh(compiler)
    place.build(ops, jobs, CC=compiler, OPGEN_BUILD_ISAS="all")
    return place


def usual_gcc() -> str:
    # The checkout's own build used `cc`, and the cache tells compilers apart by their names too.
    is_usual = (
        Path(shutil.which("cc") or "").resolve() == Path(shutil.which("gcc") or "/").resolve()
    )
    return "cc" if is_usual else "gcc"


def gcc(ops: Sequence[str], jobs: int) -> Place:
    return _native(usual_gcc(), ops, jobs)


def clang(ops: Sequence[str], jobs: int) -> Place:
    return _native("clang", ops, jobs)


def aarch64(ops: Sequence[str], jobs: int) -> Place:
    require_x86_64()
    compiler = require("aarch64-linux-gnu-gcc", "`apt install gcc-aarch64-linux-gnu`")
    emulator = require("qemu-aarch64", "`apt install qemu-user`")
    prefix, site = _aarch64_python()
    place = Place.fresh("aarch64")
    place.run("-m", "tools.platforms.cross_build", prefix, site, *ops, f"-j{jobs}", CC=compiler)
    python = prefix / "bin" / f"python{sysconfig.get_python_version()}"
    # The emulator's default CPU has pointer authentication, which it computes slowly.
    command = (emulator, "-cpu", "cortex-a72", "-L", _AARCH64_LIBRARIES, python)
    return Place(place.folder, command, {"PYTHONPATH": f"{place.folder}:{site}"})


def _aarch64_python() -> tuple[Path, Path]:
    """An aarch64 Python of this version, and a folder of packages for it."""
    version, numpy = sysconfig.get_python_version(), metadata.version("numpy")
    prefix = WORK / "environments" / f"aarch64-{version}"
    site = prefix / f"site-numpy-{numpy}"
    if not (prefix / "bin" / f"python{version}").exists():
        micromamba = require("micromamba", "it fetches an aarch64 Python from conda-forge")
        channel = ("--platform=linux-aarch64", "--override-channels", "--channel=conda-forge")
        run(micromamba, "create", "-qy", "--no-pyc", "-p", prefix, *channel, f"python={version}")
    if not site.exists():
        wheels = ("--platform=manylinux_2_28_aarch64", "--platform=manylinux2014_aarch64")
        options = ("-q", "--no-warn-conflicts", "--only-binary=:all:", f"--target={site}", *wheels)
        run(sys.executable, "-m", "pip", "install", *options, *requirements(), f"numpy=={numpy}")
    return prefix, site


def old_cpu(ops: Sequence[str], jobs: int) -> Place:
    """A wheel with every ISA, installed beside the oldest dependencies, on an emulated old CPU."""
    require_x86_64()
    emulator = require("qemu-x86_64", "`apt install qemu-user`")
    source = Place.fresh("wheel", OPGEN_BUILD_ISAS="all")
    source.build((), jobs)  # pip would do the same, but on every core
    source.run("-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", "dist", ".")
    python = make_environment("old-cpu", sys.executable, requirements(oldest=True))
    (wheel,) = source.folder.glob("dist/*.whl")
    run(python, "-m", "pip", "install", "-q", "--no-deps", "--force-reinstall", wheel)
    shutil.rmtree(source.folder / "opgen")  # so that only the installed one can be found
    place = Place(source.folder, (emulator, "-cpu", _OLD_CPU, python))
    chosen = place.run("-c", "import opgen; print(*opgen.available_isas())", capture=True).split()
    if chosen != ["baseline"]:
        raise CheckError(f"on a {_OLD_CPU} CPU the wheel offers {chosen}")
    return place


def require_x86_64() -> None:
    if platform.machine() != "x86_64":
        raise CheckError("the emulated builds are set up from x86-64; choose others with --on")


BUILDS: dict[str, Callable[[Sequence[str], int], Place]] = {
    "gcc": gcc,
    "clang": clang,
    "aarch64": aarch64,
    "old-cpu": old_cpu,
}
