"""What `init` and `new` share: the schema's line, and writing files that do not exist yet."""

import os
from collections.abc import Mapping
from pathlib import Path

from opgen.build import files
from opgen.project import shown

SCHEMA_FILE = "opgen.schema.json"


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
