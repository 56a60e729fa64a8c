"""A user's project in a temporary folder, driven through real processes."""

import os
import shlex
import shutil
import subprocess
import sys

SPEC = """\
inputs: {{x: T}}
outputs: {{y: T}}
dtypes: {{T: [float32]}}
{extra}body: y = {formula}
test:
  reference: y = x + x
  examples:
    - {name}(float32([1])) == float32([2])
"""


def spec_text(name="twice", formula="x * 2", extra=""):
    return SPEC.format(name=name, formula=formula, extra=extra)


def edit(path, old, new):
    """Change a file, and keep its time stamp."""
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def snapshot(folder):
    """Every file's content and identity, which change if it is written again."""
    return {
        str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_ino)
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def logging_compiler(path, first=""):
    """A C compiler that runs the shell commands `first`, and logs its command lines."""
    real = os.environ.get("CC") or shutil.which("cc") or shutil.which("gcc")
    log = path.with_suffix(".log")
    path.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(log))}\n{first}\nexec {real} "$@"\n')
    path.chmod(0o755)

    def take_commands():
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        questions = {"--version", "-E", "-S", "-###"}
        return [line.split() for line in lines if not questions & set(line.split())]

    return take_commands


class Workspace:
    def __init__(self, root, environment):
        self.root = root
        self.environment = environment
        self.generated = root / "generated"

    def add_spec(self, name="twice", formula="x * 2", extra=""):
        path = self.root / "specs" / f"{name}.yaml"
        path.write_text(spec_text(name, formula, extra))
        return path

    def start(self, *words, **variables):
        return subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=self.root,
            env=self.environment | {name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def python(self, *words, status=0, **variables):
        with self.start(*words, **variables) as process:
            output, _ = process.communicate()
        assert process.returncode == status, output
        return output

    def opgen(self, *words, **options):
        output = self.python("-m", "opgen", *words, **options)
        assert "Traceback" not in output
        return output

    def call(self, name="twice", **variables):
        """What an op makes of 3, in a new process."""
        code = f"import numpy; from myops import ops; print(ops.{name}(numpy.float32([3]))[0])"
        return float(self.python("-c", code, **variables))
