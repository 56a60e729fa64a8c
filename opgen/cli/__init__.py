"""The command line. Each command is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from opgen.errors import BuildError, ChecksError, OpError, SpecError, UsageError
from opgen.version import __version__

COMMANDS = {
    "build": "generate and compile the project's ops",
    "init": "start a project, with one working spec",
    "new": "add a spec to the project",
    "check": "report every error in the specs, without running any of their code",
    "show": "print an op's signature, passes and kernels",
    "support": "print which dtypes each op accepts on each arch",
    "conform": "test another implementation against an op's spec",
    "cases": "write an op's test cases to files",
    "info": "print versions, the compiler, ISAs, threads and the cache",
    "schema": "print the JSON Schema of specs",
}

FINDING = 1
WRONG_USAGE = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if words is None else words))
        sys.stdout.flush()
    except SpecError as error:
        print(error, file=sys.stderr)
        return FINDING
    except BrokenPipeError:
        # Python flushes again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (UsageError, BuildError, ChecksError, OpError, OSError, ImportError) as error:
        print(f"opgen: error: {_cause(error)}", file=sys.stderr)
        return WRONG_USAGE if isinstance(error, UsageError) else FINDING
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def _run(words: list[str]) -> int:
    # An abbreviation that works today would stop working when an option is added.
    parser = argparse.ArgumentParser(
        prog="opgen",
        description="Compile YAML specs into tensor ops, wrappers and tests.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"opgen {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Only the chosen command is imported, so that each starts as fast as it can.
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    return int(arguments.run(arguments))
