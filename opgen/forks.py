"""Makes a fork wait until no other thread holds a lock on opgen's behalf.

The child has no such thread, and would wait for its lock for ever. Most are Python's locks on the
modules that are imported at their first use. Those are found on the threads' stacks, so that no
call has to announce them.
"""

from __future__ import annotations

import _imp

# Hooks run in reverse, so this and `logging` take their own locks only after the wait.
import concurrent.futures.thread  # noqa: F401
import contextlib
import os
import sys
import threading
import time
from types import FrameType

# The forking thread may itself hold what the other one is waiting for.
_PATIENCE_SECONDS = 60
_IMPORTING = ("_find_and_load", "_lock_unlock_module")
# A child would inherit the first's open pipe, and the second's lock.
_BRIEF = (("subprocess", "Popen.__init__"), ("dask.tokenize", "tokenize"))

_locks: list[threading.RLock] = []
_held: list[contextlib.ExitStack] = []


def lock() -> threading.RLock:
    """One that no other thread holds at a fork. Its holder must not take another of these."""
    _locks.append(made := threading.RLock())
    return made


def _is_ours(module: object) -> bool:
    return str(module).partition(".")[0] == "opgen"


def _is_busy(frame: FrameType | None) -> bool:
    holds = False
    while frame:
        module, function = frame.f_globals.get("__name__"), frame.f_code.co_qualname
        imports = module == "importlib._bootstrap" and function in _IMPORTING
        holds |= imports or (module, function) in _BRIEF
        if holds and _is_ours(frame.f_locals.get("name") if imports else module):
            return True
        if module == "logging.config":  # It imports while it holds a lock that the fork needs.
            return True
        frame = frame.f_back
    return False


def _before() -> None:
    deadline, own = time.monotonic() + _PATIENCE_SECONDS, threading.get_ident()
    while time.monotonic() < deadline:
        with contextlib.ExitStack() as stack:
            locks = _locks.copy()
            for one in locks:
                stack.enter_context(one)
            _imp.acquire_lock()  # No import can begin without it.
            stack.callback(_imp.release_lock)
            others = (frame for thread, frame in sys._current_frames().items() if thread != own)
            if not any(map(_is_busy, others)) and locks == _locks:
                _held.append(stack.pop_all())
                return
        time.sleep(0.001)


def _after() -> None:
    if _held:
        _held.pop().close()


os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after)
