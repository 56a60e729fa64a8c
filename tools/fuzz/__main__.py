"""Fuzz opgen's parsers with atheris. The exit status is not 0 if it finds a fault.

A faulty input is saved in build/fuzz/, beside the corpus that the next run starts from.
"""

from __future__ import annotations

import argparse
import importlib
import random
import subprocess
import sys
from pathlib import Path

from tools.fuzz.mutation import Mutator

ROOT = Path(__file__).resolve().parents[2]
# The packages whose branches guide each target.
GUIDES = {
    "spec": ["opgen.spec", "opgen.frontend"],
    "expression": ["opgen.spec", "opgen.frontend", "opgen.signature"],
    "manifest": ["opgen.testing", "opgen.signature"],
}
HANG_SECONDS = 60
MOST_BYTES = 8192


def fuzz(name: str, seconds: int, folder: Path, inputs: list[str]) -> None:
    """Does not return: libFuzzer ends the process."""
    try:
        atheris = importlib.import_module("atheris")
    except ModuleNotFoundError:
        sys.exit("fuzzing needs atheris: pip install atheris")
    with atheris.instrument_imports(include=["opgen"], exclude=_unguided(name)):
        from tools.fuzz.targets import TARGETS

    corpus = folder / name / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    target = TARGETS[name](folder / name)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed{number}").write_bytes(seed)
    by_words = Mutator(target.seeds)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        chance = random.Random(seed)
        if chance.random() < 0.2:
            return bytes(atheris.Mutate(data, most))
        return by_words(data, chance)[:most]

    options = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", f"-max_len={MOST_BYTES}"]
    options += [f"-artifact_prefix={folder / name}/", "-verbosity=0", "-print_final_stats=1"]
    arguments = [sys.argv[0], *options, *(inputs or [str(corpus)])]
    atheris.Setup(arguments, target.run, custom_mutator=mutate)
    atheris.Fuzz()


def _unguided(name: str) -> list[str]:
    """Instrumented code is several times slower."""
    packages = {f"opgen.{path.parent.name}" for path in ROOT.glob("opgen/*/__init__.py")}
    return sorted(packages - set(GUIDES[name]))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", choices=GUIDES, help="default: each in turn")
    parser.add_argument("--seconds", type=int, default=60, metavar="N", help="for each target")
    parser.add_argument("--replay", metavar="FILE", help="run only this saved input")
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("--seconds must be at least 1")
    if arguments.replay and not arguments.target:
        parser.error("--replay needs a target")
    if arguments.target:
        inputs = [arguments.replay] if arguments.replay else []
        fuzz(arguments.target, arguments.seconds, ROOT / "build" / "fuzz", inputs)
    command = [sys.executable, "-m", "tools.fuzz", "--seconds", str(arguments.seconds)]
    statuses = [subprocess.call([*command, name], cwd=ROOT) for name in GUIDES]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
