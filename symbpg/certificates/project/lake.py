"""Runs Lake, Lean's build tool, and reads what it prints."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

if sys.platform != "win32":
    import resource

CPU_SECONDS = 120
"""For each of Lean's processes. Lean counts its work and stops by itself, but some of its loops escape that count."""

_MESSAGE = re.compile(
    r"^(error|info): (\S+\.lean):(\d+):\d+: (.*?)(?=^(?:error|warning|info|trace): |^. \[\d+/\d+\] |^Build |^Some |\Z)",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Message:
    severity: str
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Build:
    succeeded: bool
    log: str

    @property
    def messages(self) -> list[Message]:
        """Lake repeats those of the modules that were up to date."""
        found = _MESSAGE.findall(self.log)
        return [Message(kind, path.replace("\\", "/"), int(line), text.strip()) for kind, path, line, text in found]

    @property
    def failed_modules(self) -> list[str]:
        return re.findall(r"^- (\S+)$", self.log.rpartition("logged failures:")[2], re.MULTILINE)


def has_lean() -> bool:
    return shutil.which("lake") is not None


def build(folder: Path) -> Build:
    return _lake(folder, ["build"], {})


def prepare_library(folder: Path) -> None:
    """Through Lake's cache, so that it is built once for all folders. If this fails, `build` makes up for it."""
    _lake(folder, ["build", "Symbpg"], {"LAKE_ARTIFACT_CACHE": "true"})


def _lake(folder: Path, arguments: list[str], defaults: dict[str, str]) -> Build:
    finished = subprocess.run(
        [Path(shutil.which("lake") or "lake").absolute(), "--no-ansi", *arguments],
        cwd=folder,
        env=defaults | dict(os.environ),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        preexec_fn=None if sys.platform == "win32" else _limit_time,
    )
    return Build(finished.returncode == 0, finished.stdout)


def _limit_time() -> None:
    with suppress(ValueError):  # A lower limit is set already.
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
