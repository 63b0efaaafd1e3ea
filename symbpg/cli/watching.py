"""`symbpg check --watch`: checks a file again when anything that it read has changed.

A script runs in a new process each time, and only its changed chains are checked. Documents are checked in this
process, where the reader remembers the steps that it has seen.
"""

import hashlib
import io
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

import symbpg
from symbpg.checking import Claim, Derivation
from symbpg.checking.results import Place, Result
from symbpg.cli.jobs import Job, Outcome, rows_in
from symbpg.cli.sources import is_document, is_script
from symbpg.cli.workers import distinct, outcomes
from symbpg.reader import check_formula
from symbpg.reader.document import check_file
from symbpg.reader.verdicts.memory import Memory
from symbpg.report.rows import Row, rows_of

_POLL_SECONDS = 0.03
_SEARCH_SECONDS = 1
_INSTALLED = (sys.prefix, sys.base_prefix, str(Path(symbpg.__file__).parent), "/proc", "/sys", "/dev")
_LIBRARIES = ("symbpg", "sympy", "numpy", "flint", "mpmath", "builtins", "copyreg", "fractions", "collections")

_rows_of = lru_cache(maxsize=4096)(rows_of)
Stamp = tuple[int, int] | None
_opened: list[dict[str, Stamp]] = []
"""Where to note the files that are opened, while a check runs."""


@dataclass(frozen=True)
class Checked(Outcome):
    """The rows of one chain."""

    fingerprint: bytes = b""
    places: tuple[Place, ...] = ()


@dataclass(frozen=True)
class Read(Outcome):
    """The last outcome of a file."""

    inputs: dict[str, Stamp] = field(default_factory=dict)


@dataclass(frozen=True)
class WatchJob(Job):
    known: dict[bytes, Checked] = field(default_factory=dict)
    memories: dict[Path, Memory] = field(default_factory=dict)

    def run(self, path: Path) -> Iterator[Outcome]:
        # Python takes a module that was saved twice in one second, at one size, to be unchanged.
        sys.dont_write_bytecode = True
        with _inputs_noted(path) as inputs:
            yield from super().run(path)
        yield Read((), inputs=inputs)

    def __getstate__(self) -> dict[str, Any]:
        """For a script's process where it is not forked, which needs no document's verdicts."""
        return self.__dict__ | {"memories": {}}

    def _read(self, path: Path) -> list[Result]:
        if not is_document(path):
            return super()._read(path)
        return check_file(path, self.macros, self.budget, self.memories.setdefault(path, Memory()))

    def _present(self, result: Result) -> Outcome:
        nowhere = replace(result, steps=tuple(replace(step, place=Place(step.place.path, 0)) for step in result.steps))
        pairs = zip(_rows_of(nowhere, self.explain), result.steps, strict=True)
        return Outcome(tuple(replace(row, line=step.place.line, cell=step.place.cell) for row, step in pairs))

    def check(self, statement: Derivation | Claim) -> Outcome:
        try:
            fingerprint, found = _Fingerprinter.of(statement)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
            return super().check(statement)
        places = tuple(map(self.as_named, found))
        if (known := self.known.get(fingerprint)) is None:
            return Checked(super().check(statement).rows, fingerprint=fingerprint, places=places)
        moved = {(old.path, old.line): new for old, new in zip(known.places, places, strict=True)}
        now = (moved.get((row.path, row.line or 0), places[0]) for row in known.rows)
        rows = tuple(replace(row, path=at.path, line=at.line) for row, at in zip(known.rows, now, strict=True))
        return Checked(rows, fingerprint=fingerprint, places=places)


class _Fingerprinter(pickle.Pickler):
    """A digest of everything in a chain but its places."""

    places: list[Place]

    @classmethod
    def of(cls, statement: Derivation | Claim) -> tuple[bytes, list[Place]]:
        stream = io.BytesIO()
        pickler = cls(stream)
        pickler.places = []
        pickler.dump(statement)
        return hashlib.sha256(stream.getvalue()).digest(), pickler.places

    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, Place):
            self.places.append(item)
            # Steps that share a line must still do so, or their rows could not be told apart.
            return self.places.index(item)
        # The author's function would be saved by its name, and a change in its body would be missed.
        if isinstance(item, FunctionType | type) and (item.__module__ or "sympy").partition(".")[0] not in _LIBRARIES:
            raise pickle.PicklingError
        return None


class Watcher:
    def __init__(self, job: WatchJob, search: Callable[[], tuple[Path, ...]]) -> None:
        self._job, self._search = job, search
        self._files: tuple[Path, ...] = ()
        self._searched = -float("inf")
        self._outcomes: dict[Path, list[Outcome]] = {}
        self._inputs: dict[Path, dict[str, Stamp]] = {}
        sys.addaudithook(_note_opening)
        # Whatever is loaded here, each script's process inherits.
        for claim in ("E(score(t)) == 0", "grad(J) == E(r[0] * score(0))"):
            rows_of(check_formula(claim))

    def changes(self) -> Iterator[list[Row]]:
        """All the rows, at first and after each change."""
        while True:
            if (rows := self.poll()) is not None:
                yield rows
            time.sleep(_POLL_SECONDS)

    def poll(self) -> list[Row] | None:
        """None if no file was saved, and no row is different."""
        before, is_first = self._rows(), not self._outcomes and self._searched < 0
        if time.monotonic() > self._searched + _SEARCH_SECONDS:
            self._files, self._searched = self._search(), time.monotonic()
        changed = {path: names for path in self._files if (names := self._changed(path))}
        self._check(list(changed))
        was_saved = any(not Path(name).is_dir() for names in changed.values() for name in names)
        rows = self._rows()
        return rows if is_first or was_saved or rows != before else None

    def _changed(self, path: Path) -> list[str]:
        if path not in self._inputs:
            return [str(path)]
        return [name for name, stamp in self._inputs[path].items() if _stamp(name) != stamp]

    def _check(self, paths: list[Path]) -> None:
        job = replace(self._job, files=self._files)
        for path in paths:
            self._outcomes[path], self._inputs[path] = [], {str(path): _stamp(str(path))}
        scripts = outcomes(job, filter(is_script, paths))
        documents = ((path, outcome) for path in paths if not is_script(path) for outcome in job.run(path))
        for path, outcome in (*scripts, *documents) if paths else ():
            if isinstance(outcome, Read):
                self._inputs[path] = outcome.inputs
            else:
                self._outcomes[path].append(outcome)
            if isinstance(outcome, Checked) and not any("error" in row.status for row in outcome.rows):
                job.known[outcome.fingerprint] = outcome

    def _rows(self) -> list[Row]:
        pairs = ((path, outcome) for path in self._files for outcome in self._outcomes.get(path, ()))
        return list(rows_in(distinct(pairs)))


@contextmanager
def _inputs_noted(path: Path) -> Iterator[dict[str, Stamp]]:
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


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    is_read = event == "open" and _opened and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_read and isinstance(arguments[0], str | Path):
        _note([str(arguments[0])], _opened[-1])


def _note(names: Iterable[str], inputs: dict[str, Stamp]) -> None:
    for path in (Path(name).absolute() for name in names if name):
        if path.suffix != ".pyc" and (not inputs or not any(map(path.is_relative_to, _INSTALLED))):
            for name in (str(path), str(path.parent)):
                inputs.setdefault(name, _stamp(name))


def _stamp(name: str) -> Stamp:
    with suppress(OSError, ValueError):
        status = Path(name).stat()
        return status.st_mtime_ns, status.st_size
    return None
