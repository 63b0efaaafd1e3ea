"""A folder in which symbpg replaces and removes only the files that are as it wrote them."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from symbpg.errors import SymbpgError
from symbpg.files import replace_files

_RECORD = ".symbpg-files.json"
"""The digest of each file that was written, by its path in the folder."""


def refuse_clashes(folder: Path, files: Mapping[str, str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise SymbpgError(f"{folder} is a file: name a folder for the certificates")
    if (folder / "lakefile.lean").exists():
        raise SymbpgError(f"{folder} holds another Lean project: name another folder")
    record = _record(folder)
    for name, text in files.items():
        path = folder / name
        if (path.exists() or path.is_symlink()) and _digest_at(path) not in (record.get(name, ""), _digest(text)):
            fault = "has changed since symbpg wrote it" if name in record else "was not written by symbpg"
            raise SymbpgError(f"{path} {fault}: move or delete it, or name another folder")


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Writes these files, and removes those of an earlier run that are not among them."""
    refuse_clashes(folder, files)
    earlier, digests = _record(folder), {name: _digest(text) for name, text in sorted(files.items())}
    changed = {name: text for name, text in files.items() if _digest_at(folder / name) != digests[name]}
    changed[_RECORD] = json.dumps(digests, indent=2) + "\n"
    replace_files({folder / name: text.encode() for name, text in changed.items()})
    for name in _inside(folder, earlier.keys() - files.keys()):
        if _digest_at(folder / name) == earlier[name]:
            (folder / name).unlink()


def _inside(folder: Path, names: Iterable[str]) -> list[str]:
    """The record may have come with someone else's folder."""
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]


def _record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _RECORD).read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise SymbpgError(f"{folder / _RECORD} is damaged: name a new folder") from error


def _digest_at(path: Path) -> str | None:
    """Of the text, since git may have changed the ends of its lines."""
    return _digest(path.read_text(encoding="utf-8", errors="replace")) if path.is_file() else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
