"""Phrases that several commands use."""

from __future__ import annotations

from collections.abc import Collection

from opgen.cli import UsageError
from opgen.errors import suggest


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def unknown(kind: str, name: str, known: Collection[str]) -> UsageError:
    hint = suggest(name, known) or f"there are {', '.join(sorted(known)) or 'none'}"
    return UsageError(f"unknown {kind} {name!r}; {hint}")
