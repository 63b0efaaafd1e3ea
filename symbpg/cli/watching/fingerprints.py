"""Tells whether a script's step is as it was in an earlier run, in another process."""

import hashlib
import io
import pickle
from types import FunctionType
from typing import Any

from symbpg.checking.derivations import PendingStep
from symbpg.checking.results import Place
from symbpg.errors import SymbpgError

_LIBRARIES = ("symbpg", "sympy", "numpy", "flint", "mpmath", "builtins", "copyreg", "fractions", "collections")


def fingerprint_of(step: PendingStep) -> bytes:
    """A digest of all that its verdict depends on, or nothing if there is none to be sure of."""
    if isinstance(question := step.question, SymbpgError):
        return b""
    stream = io.BytesIO()
    try:
        # The chain's other lines count only through the range that they share, which is in the statement.
        _Pickler(stream).dump((step.written, question.but(beside=()), repr(question.statement)))
    except (SymbpgError, pickle.PicklingError, TypeError, AttributeError, RecursionError):
        return b""
    return hashlib.sha256(stream.getvalue()).digest()


class _Pickler(pickle.Pickler):
    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, Place):
            return "anywhere"
        # The author's function would be saved by its name, and a change in its body would be missed.
        if isinstance(item, FunctionType | type) and (item.__module__ or "sympy").partition(".")[0] not in _LIBRARIES:
            raise pickle.PicklingError
        return None
