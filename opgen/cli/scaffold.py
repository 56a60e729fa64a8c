"""What `init` and `new` share: templates, and writing files that do not exist yet."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path

import jinja2

from opgen.build import files
from opgen.project import PACKAGE_FOLDER, shown

SCHEMA_FILE = "opgen.schema.json"


def render(template: str, **objects: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE_FOLDER / "templates" / "project"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    # JSON's escapes are also TOML's.
    environment.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.get_template(f"{template}.j2").render(objects)


def schema_comment(schema: Path, specs: Path) -> str:
    """The line by which editors find the schema of a spec."""
    return f"# yaml-language-server: $schema={os.path.relpath(schema, specs)}\n"


def create(texts: Mapping[Path, str]) -> None:
    """Write all of the files, or none if any of them exists."""
    files.require_free(texts)
    for path in texts:
        path.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        files.write(path, text.encode())
        print(f"wrote {shown(path)}")
