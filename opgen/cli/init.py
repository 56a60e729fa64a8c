"""Start a project, with one working spec. No file that exists is overwritten."""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path

from opgen.build.origin import reference_to_opgen
from opgen.cli.scaffold import SCHEMA_FILE, create, schema_comment
from opgen.cli.schema import schema_text
from opgen.errors import UsageError
from opgen.project import is_package_name
from opgen.rendering import render

_FIRST_OP = "scale_shift"
# The project's own folders, and what its build and tests import.
_TAKEN_NAMES = {
    *("specs", "generated", "tests", "build", "dist"),
    *("opgen", "numpy", "ml_dtypes", "cython", "jinja2", "yaml", "rich", "pytest", "setuptools"),
    *("packaging", "wheel"),
    *sys.stdlib_module_names,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project's folder, which may exist")
    parser.add_argument(
        "--package", metavar="NAME", help="the name to import it by (default: the folder's)"
    )


def run(arguments: argparse.Namespace) -> int:
    root = Path(os.path.abspath(arguments.folder))
    if not arguments.folder or (root.exists() and not root.is_dir()):
        raise UsageError(f"{arguments.folder!r} is not a folder")
    package = arguments.package or re.sub(r"[-. ]+", "_", root.name).lower()
    _check_package_name(package)
    reference = reference_to_opgen()
    objects = {"package": package, "name": _FIRST_OP, "reference": reference}
    first_spec = schema_comment(root / SCHEMA_FILE, root / "specs") + render(
        "project/spec.yaml.j2", **objects
    )
    texts = {
        "pyproject.toml": render("project/pyproject.toml.j2", **objects),
        f"specs/{_FIRST_OP}.yaml": first_spec,
        f"{package}/__init__.py": render("project/__init__.py.j2", **objects),
        f"{package}/py.typed": "",
        SCHEMA_FILE: schema_text(),
    }
    # A new repository often has these already, and the project works with any version of them.
    for name, template in {"README.md": "README.md", ".gitignore": "gitignore"}.items():
        if not os.path.lexists(root / name):
            texts[name] = render(f"project/{template}.j2", **objects)
    if not os.path.lexists(root / "MANIFEST.in"):
        texts["MANIFEST.in"] = "graft specs\n"
    create({root / name: text for name, text in texts.items()})
    print(f"\nNext:\n  cd {shlex.quote(arguments.folder)}\n  opgen build\n  pytest")
    return 0


def _check_package_name(package: str) -> None:
    if not is_package_name(package) or package[0] == "_" or package[-1] == "_":
        cause = "use ASCII letters, digits and inner underscores, and start with a letter"
    elif package.lower() in _TAKEN_NAMES:
        cause = "Python, opgen or the project's own layout uses that name"
    else:
        return
    raise UsageError(f"{package!r} cannot name the package: {cause}; choose one with --package")
