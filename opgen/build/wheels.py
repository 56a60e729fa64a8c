"""Reading and writing wheels."""

from __future__ import annotations

import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from packaging.tags import sys_tags
from wheel.wheelfile import WheelFile

from opgen.build import files
from opgen.version import __version__

_GENERATOR = "Generator: opgen "
_FILE_MODE = 0o100644


class _UndatedWheel(WheelFile):  # type: ignore[misc]
    """WheelFile would give each member, and the RECORD that it adds, the time of the build."""

    def writestr(self, name: str, data: bytes | str) -> None:
        entry = zipfile.ZipInfo(name)
        entry.external_attr = _FILE_MODE << 16
        super().writestr(entry, data, zipfile.ZIP_DEFLATED)


def read_wheel(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def write_wheel(folder: Path, members: Mapping[str, bytes]) -> str:
    """Write a wheel for this Python and platform, the same each time, and return its name."""
    (metadata,) = {name.partition("/")[0] for name in members if is_metadata(name)}
    # A manylinux or musllinux tag is a promise about libraries, which only an audit can make.
    tag = next(tag for tag in sys_tags() if not tag.platform.startswith(("many", "musl")))
    members = {name: data for name, data in members.items() if name != f"{metadata}/RECORD"}
    members[f"{metadata}/WHEEL"] = (
        f"Wheel-Version: 1.0\n{_GENERATOR}{__version__}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    path = folder / f"{metadata.removesuffix('.dist-info')}-{tag}.whl"
    if not _is_own_wheel(path, metadata):
        files.require_free([path], ". It is not a wheel that opgen made, so move or delete it")
    with tempfile.TemporaryDirectory(prefix="opgen-") as private:
        with _UndatedWheel(Path(private, path.name), "w") as wheel:
            for name in sorted(members, key=lambda name: (is_metadata(name), name)):
                wheel.writestr(name, members[name])
        files.write(path, Path(private, path.name).read_bytes())
    return path.name


def is_metadata(name: str) -> bool:
    return name.partition("/")[0].endswith(".dist-info")


def _is_own_wheel(path: Path, metadata: str) -> bool:
    with suppress(OSError, KeyError, zipfile.BadZipFile):
        return files.is_plain(path) and _GENERATOR.encode() in read_wheel(path)[f"{metadata}/WHEEL"]
    return False
