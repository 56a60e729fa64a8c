"""Changes an input by words and lines. Changed bytes alone would seldom get past the syntax."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence

_TOKEN = re.compile(rb"[\w.]+|\s+|.", re.DOTALL)
_EXTREMES = rb"""0 -1 -0.0 1e999 -1e999 1e-320 9223372036854775808 99999999999999999999999 NaN
    Infinity nan inf null None true True [] {} () [[]] "" "nan" "\ud800" "\u0000" ... ** << //"""


def _kind(token: bytes) -> bytes:
    if re.match(rb"-?\d", token):
        return b"0"
    return b"a" if re.match(rb"\w", token) else b" " if token.isspace() else b"+"


class Mutator:
    """Draws its words and lines from the seeds."""

    def __init__(self, seeds: Sequence[bytes]) -> None:
        self._seeds = seeds
        self._by_kind: dict[bytes, list[bytes]] = {}
        for token in sorted({token for seed in seeds for token in _TOKEN.findall(seed)}):
            self._by_kind.setdefault(_kind(token), []).append(token)

    def __call__(self, data: bytes, chance: random.Random) -> bytes:
        donor = chance.choice([data, chance.choice(self._seeds)]) or b" "
        if chance.random() < 0.25 and b"\n" in data:
            return _spliced(data.splitlines(True), donor.splitlines(True), chance)
        tokens = _TOKEN.findall(data) or [b" "]
        if chance.random() < 0.25:
            return _spliced(tokens, _TOKEN.findall(donor), chance)
        words = [n for n, token in enumerate(tokens) if _kind(token) in b"a0"]
        at = chance.choice(words if words and chance.random() < 0.8 else range(len(tokens)))
        kind = _kind(tokens[at])
        nearby = [token for token in _TOKEN.findall(donor) if _kind(token) == kind]
        pool = chance.choice([nearby, nearby, self._by_kind.get(kind), _EXTREMES.split()])
        tokens[at] = chance.choice(pool or [b""])
        return b"".join(tokens)


def _spliced(pieces: list[bytes], others: list[bytes], chance: random.Random) -> bytes:
    at, start = chance.randrange(len(pieces)), chance.randrange(len(others))
    pieces[at : at + chance.randint(0, 2)] = others[start : start + chance.randint(0, 5)]
    return b"".join(pieces)
