"""Write docs/ops.md from the built-in specs."""

import argparse
import sys
from pathlib import Path

from opgen import compiler
from opgen.build import files
from opgen.build.library import Library
from opgen.emit.reference import render_reference
from opgen.errors import SpecError

PAGE = Path(__file__).resolve().parent.parent / "docs" / "ops.md"
COMMAND = "python tools/write_op_reference.py"


def reference() -> str:
    library = Library()
    ops = [(spec, compiler.analyse(spec, library).signature) for spec in library.values()]
    return render_reference(ops, COMMAND)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if it is stale")
    check = parser.parse_args().check
    try:
        page = reference().encode()
    except SpecError as error:
        print(error, file=sys.stderr)
        return 1
    if not check:
        files.update(PAGE, page)
    elif files.read(PAGE) != page:
        print(f"docs/ops.md is out of date; run `{COMMAND}`", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
