"""Which files a check read, and whether they have changed since."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import symbpg

_INSTALLED = (sys.prefix, sys.base_prefix, str(Path(symbpg.__file__).parent), "/proc", "/sys", "/dev")
Stamp = tuple[int, int] | None
_opened: list[dict[str, Stamp]] = []
"""Where to note the files that are opened, while a check runs."""


@contextmanager
def inputs_noted(path: Path) -> Iterator[dict[str, Stamp]]:
    """The files that are read, and their folders, in which a missing one may appear."""
    inputs: dict[str, Stamp] = {}
    modules = set(sys.modules)
    _note([str(path)], inputs)
    _opened.append(inputs)
    try:
        yield inputs
    finally:
        _opened.pop()
        _note((getattr(sys.modules[name], "__file__", None) or "" for name in set(sys.modules) - modules), inputs)


def note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    is_read = event == "open" and _opened and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_read and isinstance(arguments[0], str | Path):
        _note([str(arguments[0])], _opened[-1])


def _note(names: Iterable[str], inputs: dict[str, Stamp]) -> None:
    for path in (Path(name).absolute() for name in names if name):
        if path.suffix != ".pyc" and (not inputs or not any(map(path.is_relative_to, _INSTALLED))):
            for name in (str(path), str(path.parent)):
                inputs.setdefault(name, stamp_of(name))


def stamp_of(name: str) -> Stamp:
    with suppress(OSError, ValueError):
        status = Path(name).stat()
        return status.st_mtime_ns, status.st_size
    return None
