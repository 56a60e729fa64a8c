"""How many CPUs this process may use."""

from __future__ import annotations

import math
import os


def _words(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().split()
    except OSError:
        return []


def _quota(folder: str) -> float:
    """A control group's share of CPU time, in CPUs. Version 2 has one file, and version 1 two."""
    words = _words(f"{folder}/cpu.max")
    words = words or _words(f"{folder}/cpu.cfs_quota_us") + _words(f"{folder}/cpu.cfs_period_us")
    if len(words) == 2 and all(word.isdigit() and int(word) for word in words):
        return int(words[0]) / int(words[1])
    return math.inf


def cgroup_quota(membership: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> float:
    """The tightest quota of this process's group and those above it; inf if there is none."""
    quota = math.inf
    for line in _words(membership):
        controllers, _, path = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        parts = [part for part in path.split("/") if part]
        for mount in {f"{root}/{controllers}", f"{root}/cpu"} if controllers else {root}:
            for depth in range(len(parts) + 1):
                quota = min(quota, _quota("/".join([mount, *parts[:depth]])))
    return quota


def usable_cpus() -> int:
    has_mask = hasattr(os, "sched_getaffinity")
    cpus = len(os.sched_getaffinity(0)) if has_mask else os.cpu_count() or 1
    return max(1, math.ceil(min(cpus, cgroup_quota())))
