"""Writing several files, all or none."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are written."""
    drafts = {}
    try:
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".symbpg-{uuid.uuid4().hex}")
            drafts[draft] = target
            draft.write_bytes(content)
        for draft, target in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
