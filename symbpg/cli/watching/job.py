"""The work on one file, which passes over the chains and the steps that are as they were."""

import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

from symbpg.checking import Claim, Derivation
from symbpg.checking.results import Place, Result
from symbpg.cli.jobs import Job, Outcome
from symbpg.cli.sources import is_document
from symbpg.cli.watching.inputs import Stamp, inputs_noted
from symbpg.reader.document import check_file
from symbpg.reader.verdicts.memory import Memory
from symbpg.report.rows import rows_of

_LIBRARIES = ("symbpg", "sympy", "numpy", "flint", "mpmath", "builtins", "copyreg", "fractions", "collections")

_rows_of = lru_cache(maxsize=4096)(rows_of)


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
        with inputs_noted(path) as inputs:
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
