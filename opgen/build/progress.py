"""A progress bar, for terminals only."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(total: int, *, shown: bool) -> Iterator[Callable[[str], None]]:
    """Gives a function to call, from any thread, with the name of each step that is done."""
    if not (shown and total and sys.stderr.isatty()):
        yield lambda name: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("Compiling"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda name: bar.update(task, advance=1, description=name)
