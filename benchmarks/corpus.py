"""Scores the reader on public documents: steps checked, false accusations, wrong lines found and slips caught.

Usage: python benchmarks/corpus.py CLONES [NAME or SET ...]
CLONES holds a Git clone of each repository of corpus.toml, somewhere in a folder named OWNER+NAME.
"""

import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Container
from pathlib import Path
from typing import Any

from symbpg.checking.results import StepResult
from symbpg.reader.document import outline_of
from symbpg.reader.verdicts.checker import Checker
from symbpg.reader.verdicts.judging import Judge

LATEX, SETTINGS = (".tex", ".sty", ".cls"), ("_quarto.yml", "_config.yml", "myst.yml", "conf.py")
Entry = dict[str, Any]


def extract(document: Entry, clones: Path, folder: Path) -> Path:
    """Writes the document, and the files that may hold its macros, into a new Git working tree."""
    clone = next(Path(clones, document["repository"].replace("/", "+")).rglob("HEAD")).parent
    commit, path = document["commit"], document["path"]

    def git(*arguments: str) -> bytes:
        return subprocess.run(["git", f"--git-dir={clone}", *arguments], capture_output=True, check=False).stdout

    for name in git("ls-tree", "-r", "-z", "--name-only", commit).decode().split("\0"):
        is_wanted = name == path or Path(name).name in SETTINGS or (path.endswith(".tex") and name.endswith(LATEX))
        if is_wanted and ".." not in Path(name).parts and (content := git("show", f"{commit}:{name}")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder / path


def rows_of(file: Path, lines: Container[int] = range(sys.maxsize)) -> list[StepResult]:
    """The file's own rows on those lines, without definitions."""
    outline = outline_of(file, [])
    judge = Judge(Checker(outline.timekeeping, 1))
    steps = (step for chain in outline.chains() if isinstance(chain, list) for step in chain)
    rows = (judge.row(step) for step in steps if Path(step.place.path).name == file.name and step.place.line in lines)
    return [row for row in rows if row.status != "definition"]


def slip_outcome(slip: Entry, file: Path, before: list[StepResult]) -> str:
    original = file.read_bytes()
    lines = original.decode().split("\n")
    head, old, tail = lines[slip["line"] - 1].rpartition(slip["old"])
    assert old, f"the fragment is not on its line: {slip}"
    lines[slip["line"] - 1] = head + slip["new"] + tail
    step = slip.get("rows", [slip["line"]])
    file.write_bytes("\n".join(lines).encode())
    now = Counter(row.status for row in rows_of(file, step))
    file.write_bytes(original)
    was = Counter(row.status for row in before if row.place.line in step)
    if caught := next((status for status in ("refuted", "suspect") if now[status] > was[status]), None):
        return caught
    return "proved" if set(now) == {"proved"} and now["proved"] >= was["proved"] else "missed"


def score(document: Entry, clones: Path) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = extract(document, clones, Path(folder))
        rows = rows_of(file)
        slips = [(slip, slip_outcome(slip, file, rows)) for slip in document.get("slips", [])]
    wrong = set(document.get("wrong", []))
    sound = [row for row in rows if row.place.line not in (*wrong, *document.get("loose", []))]
    accused = [row for row in sound if row.status == "refuted" and row.relation == "=="]
    checked = sum(row.status in ("proved", "refuted") and row.relation == "==" for row in rows)
    counts = Counter(f"slips {outcome}" for _, outcome in slips)
    counts.update(
        steps=document["steps"],
        checked=min(checked, document["steps"]),
        accused=len(accused),
        sound=len(sound),
        suspect=sum(row.status == "suspect" for row in sound),
        wrong=len(wrong),
        found=len(wrong & {row.place.line for row in rows if row.status in ("refuted", "suspect")}),
        slips=len(slips),
    )
    print(f"{document['name']}: {summary(counts)}", flush=True)
    for row in accused:
        print(f"  line {row.place.line} is falsely accused: {row.message}")
    for slip, outcome in slips:
        if outcome != "refuted":
            print(f"  slip at line {slip['line']}: {outcome}")
    return counts


def summary(n: Counter[str]) -> str:
    return (
        f"checked {n['checked']}/{n['steps']}, falsely accused {n['accused']}, suspect {n['suspect']}/{n['sound']}, "
        f"wrong lines found {n['found']}/{n['wrong']}; of {n['slips']} slips, "
        f"refuted {n['slips refuted']}, suspect {n['slips suspect']}, proved {n['slips proved']}"
    )


def main(clones: str, *chosen: str) -> None:
    documents = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["document"]
    totals: dict[str, Counter[str]] = {}
    for document in documents:
        if not chosen or {document["name"], document["set"]} & set(chosen):
            totals.setdefault(document["set"], Counter()).update(score(document, Path(clones)))
    for name, counts in totals.items():
        print(f"all {name}: {summary(counts)}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
