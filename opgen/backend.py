"""The packaging hook (PEP 517 and 660), for opgen and for projects made with it.

setuptools packs the metadata and the hand-written code. This adds what `opgen build` makes.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from setuptools import build_meta

from opgen.build import editable, files, wheels
from opgen.build.origin import reference_to_opgen
from opgen.build.steps import build
from opgen.errors import BuildError, SpecError
from opgen.project import Project, read_project, spec_files

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, Any] | None


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _plain_errors(), tempfile.TemporaryDirectory(prefix="opgen-") as folder:
        project, built = _project(), Path(folder)
        build(project, into=built)
        added = {
            path.relative_to(built).as_posix(): path
            for part in ("ops", "runtime")
            for path in (built / part).rglob("[!.]*")
            if path.is_file()
        }
        if project.is_opgen:
            added |= {f"specs/{path.name}": path for path in spec_files(project.specs)}
        elif reference := reference_to_opgen():
            # The package's import error turns this into the command that installs opgen.
            added["ops/opgen_url.txt"] = built / "opgen_url.txt"
            added["ops/opgen_url.txt"].write_text(reference, encoding="utf-8")
        members = _hand_written(config_settings)
        if f"{project.package}/__init__.py" not in members:
            raise BuildError(
                f"the wheel would lack {project.package}/__init__.py; see that the file exists, "
                "and that [tool.setuptools.packages.find] in pyproject.toml includes its package"
            )
        if both := sorted(members.keys() & {f"{project.package}/{name}" for name in added}):
            raise BuildError(f"the wheel needs the place of {both[0]} for its ops; rename yours")
        members |= {f"{project.package}/{name}": path.read_bytes() for name, path in added.items()}
        return wheels.write_wheel(Path(wheel_directory), members)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _plain_errors():
        project = _project()
        build(project)
        editable.link_for_type_checkers(project, create=True)
        members = _hand_written(config_settings)
        metadata = {name: data for name, data in members.items() if wheels.is_metadata(name)}
        return wheels.write_wheel(
            Path(wheel_directory), metadata | editable.editable_files(project)
        )


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    # setuptools gathers the files in the project's NAME-VERSION, and then deletes that folder.
    with _plain_errors(), _private_work_folder() as folder:
        metadata = build_meta.prepare_metadata_for_build_wheel(str(folder), config_settings)
        staging = Path.cwd() / metadata.removesuffix(".dist-info")
        files.require_free([staging], ". An sdist is gathered there, so move or delete it")
    return build_meta.build_sdist(sdist_directory, config_settings)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    with _private_work_folder():
        return build_meta.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _project() -> Project:
    project = read_project(Path.cwd())
    if project is None:
        raise BuildError("pyproject.toml names opgen's backend, but has no [tool.opgen] table")
    # A front end may import an in-tree backend through a finder of its own. The build's workers
    # are new processes, which inherit only the path.
    if project.is_opgen and str(project.root) not in sys.path:
        sys.path.insert(0, str(project.root))
    return project


def _hand_written(config_settings: Settings) -> dict[str, bytes]:
    with _private_work_folder() as folder:
        return wheels.read_wheel(folder / build_meta.build_wheel(str(folder), config_settings))


@contextmanager
def _private_work_folder() -> Iterator[Path]:
    """Keep setuptools out of the project, whose build/ would carry deleted files into wheels."""
    before = os.environ.get("DIST_EXTRA_CONFIG")
    with tempfile.TemporaryDirectory(prefix="opgen-") as folder:
        config, value = Path(folder, "setup.cfg"), folder.replace("%", "%%")
        config.write_text(f"[build]\nbuild_base = {value}\n[egg_info]\negg_base = {value}\n")
        os.environ["DIST_EXTRA_CONFIG"] = str(config)
        try:
            yield Path(folder)
        finally:
            del os.environ["DIST_EXTRA_CONFIG"]
            if before is not None:
                os.environ["DIST_EXTRA_CONFIG"] = before


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except SpecError as error:
        raise SystemExit(str(error)) from None
    except (BuildError, OSError) as error:
        raise SystemExit(f"opgen: error: {error}") from None
