"""Compares what other builds return with what the checkout's own build does."""

from __future__ import annotations

import functools
import json
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import opgen
from tools.platforms import calls, emulated
from tools.platforms.builds import BUILDS
from tools.platforms.place import WORK, CheckError, Place
from tools.platforms.recording import record

TARGETS = (*BUILDS, "bochs")
_MOST_SHOWN = 5  # for each op


class Reference:
    """The fixed calls on disk, and their checksums on the plainest ISA and one thread."""

    def __init__(self, ops: Sequence[str], name: str) -> None:
        folder = WORK / "calls" / name
        folder.mkdir(parents=True, exist_ok=True)
        self.files = [folder / f"{op}.pickle" for op in ops or opgen.ops.__all__]
        self.expected: dict[str, int] = {}
        for path in self.files:
            own = list(record(path.stem))
            calls.save(own, path)
            self.expected |= calls.replay_on(own, opgen.available_isas()[0], 1)
        print(f"{len(self.expected)} calls of {len(self.files)} ops", flush=True)

    def compare(self, name: str, place: Place, jobs: int) -> None:
        replay = functools.partial(place.run, "-m", "tools.platforms.calls", capture=True)
        shares = [self.files[start::jobs] for start in range(min(jobs, len(self.files)))]
        with ThreadPoolExecutor(jobs) as pool:
            lines = "".join(pool.map(lambda files: replay(*files), shares)).splitlines()
        counts: Counter[str] = Counter()
        different = 0
        for found in map(json.loads, lines):
            counts.update({setting: len(own) for setting, own in found.items()})
            labels = list(calls.differences(found, self.expected))
            different += len(labels)
            for label in labels[:_MOST_SHOWN]:
                print(f"{name} differs: {label}")
        for setting, count in counts.items():
            print(f"{name}, {setting}: {count} calls")
        if max(counts.values()) != len(self.expected):
            raise CheckError(f"{name} did not make every call")
        if different:
            raise CheckError(f"{different} results differ on {name}")


def check(ops: Sequence[str], builds: Sequence[str], jobs: int, all_calls: bool) -> None:
    reference, failed = Reference(ops, "same-bits"), []
    for name in builds:
        start = time.monotonic()
        try:
            if name in BUILDS:
                reference.compare(name, BUILDS[name](ops, jobs), jobs)
            else:
                emulated.compare(reference.files, reference.expected, all_calls, jobs)
            print(f"{name}: passed ({time.monotonic() - start:.0f} s)", flush=True)
        except CheckError as error:
            print(f"{name}: {error}", file=sys.stderr, flush=True)
            failed.append(name)
    if failed:
        raise CheckError(f"failed or could not be run: {', '.join(failed)}")
