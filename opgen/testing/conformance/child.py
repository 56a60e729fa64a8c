"""Runs an implementation in a child process, so that a crash or a hang is only a failed case."""

import contextlib
import ctypes
import faulthandler
import functools
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from opgen.errors import ConformanceError
from opgen.testing.conformance.implementation import Implementation, label, load
from opgen.testing.conformance.options import Options
from opgen.testing.definition import Definition
from opgen.testing.layouts import Caller, Reply, Request, perform

_SECONDS_TO_LOAD = 120
_PR_SET_PDEATHSIG = 1
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from opgen.testing.conformance.child import main; "
    "main(int(sys.argv[1]))"
)


def _serve(
    connection: Connection, implementation: Implementation, definition: Definition, device: str
) -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    faulthandler.disable()
    os.dup2(2, 1)  # what it prints must not get into a report
    if "torch" in sys.modules:  # in a fork, its pool of threads would wait for ever
        sys.modules["torch"].set_num_threads(1)
    try:
        caller = load(implementation, definition, device)
    except (Exception, SystemExit) as error:
        connection.send(f"{type(error).__name__}: {error}")
        return
    connection.send("")
    with contextlib.suppress(EOFError, ConnectionError):
        while (request := connection.recv()) is not None:
            outcome = perform(caller, request)
            sys.stdout.flush()
            connection.send(outcome)


def main(descriptor: int) -> None:
    connection = Connection(descriptor)
    _serve(connection, *connection.recv())


class _Gone(Exception):
    """The child crashed or hung; the arguments are which, and how."""


@dataclass
class Child:
    """A named implementation gets a fresh interpreter; a callable gets a fork of this one."""

    implementation: Implementation
    definition: Definition
    timeout: float
    device: str = ""
    _process: Any = None

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        arguments = (self.implementation, self.definition, self.device)
        with theirs:
            if isinstance(self.implementation, str):
                command = [sys.executable, "-c", _START, str(theirs.fileno()), *map(str, sys.path)]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
                )
                with contextlib.suppress(OSError):
                    self._connection.send(arguments)
            else:
                fork = multiprocessing.get_context("fork")
                self._process = fork.Process(target=_serve, args=(theirs, *arguments))
                self._process.start()
        try:
            problem = self._receive(max(self.timeout, _SECONDS_TO_LOAD))
        except _Gone as gone:
            problem = gone.args[1]
        if problem:
            self.close()
            raise ConformanceError(f"cannot load {label(self.implementation)}: {problem}")

    def _status(self) -> int | None:
        is_spawned = isinstance(self._process, subprocess.Popen)
        return self._process.poll() if is_spawned else self._process.exitcode  # type: ignore[no-any-return]

    def _wait(self, seconds: float) -> int | None:
        deadline = time.monotonic() + seconds
        while self._status() is None and time.monotonic() < deadline:
            time.sleep(0.002)
        return self._status()

    def _receive(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        with contextlib.suppress(EOFError, OSError):
            while self._status() is None or self._connection.poll():
                if self._connection.poll(0.05):
                    return self._connection.recv()
                if time.monotonic() > deadline:
                    raise _Gone("hang", f"there was no answer in {seconds:g} s")
        status = self._wait(5)
        if status is not None and status < 0:
            name = signal.strsignal(-status)
            raise _Gone("crash", f"the process died of signal {-status} ({name})")
        raise _Gone("crash", f"the process exited with status {status}")

    def perform(self, request: Request) -> Reply:
        if self._process is None:
            self._start()
        try:
            with contextlib.suppress(OSError):
                self._connection.send(request)
            outcome: Reply = self._receive(self.timeout)
        except _Gone as gone:
            self.close(patience=0)
            return Reply(faults=(gone.args,))
        return outcome

    def close(self, patience: float = 1) -> None:
        """Lets the child end by itself for a moment, then ends it and all that it started."""
        if self._process is None:
            return
        with contextlib.suppress(OSError):
            if patience:
                self._connection.send(None)
        self._connection.close()
        if self._wait(patience) is None:
            self._process.kill()
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._wait(5)
        self._process = None


@dataclass
class Runner:
    """A child, or this process: for a debugger, or for a device that does not survive a fork."""

    implementation: Implementation
    definition: Definition
    options: Options
    isolate: bool

    def __post_init__(self) -> None:
        options = self.options
        self._child = Child(self.implementation, self.definition, options.timeout, options.tensors)
        self.close = self._child.close

    @functools.cached_property
    def _caller(self) -> Caller:
        try:
            return load(self.implementation, self.definition, self.options.tensors)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ConformanceError(f"cannot load {label(self.implementation)}: {cause}") from error

    def perform(self, request: Request) -> Reply:
        return self._child.perform(request) if self.isolate else perform(self._caller, request)
