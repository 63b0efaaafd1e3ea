"""A line of progress on standard error, when that is a terminal and the work takes a while."""

import sys
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from symbpg.characters import printable

_QUIET_SECONDS = 0.5


class Progress:
    """It is redrawn by its caller and not by a thread, since workers are forked while it shows."""

    def __init__(self, files: int) -> None:
        self._files = files
        self._started = time.monotonic()
        self._spinner = Spinner("dots")
        self._live = Live(
            self._spinner,
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def show(self, unfinished: int, current: Path) -> None:
        seconds = time.monotonic() - self._started
        if seconds > _QUIET_SECONDS and sys.stderr.isatty():
            line = f"{self._files - unfinished} of {self._files} files, {seconds:.0f} s: checking {current}"
            self._spinner.update(text=Text(printable(line)))
            self._live.start()
            self._live.refresh()

    def hide(self) -> None:
        self._live.stop()


def waiting(message: str) -> AbstractContextManager[object]:
    return Console(stderr=True).status(Text(printable(message))) if sys.stderr.isatty() else nullcontext()
