"""Scores the reader on public documents: steps checked, false accusations, wrong lines found and slips caught."""

import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import click

from symbpg.checking.results import StepResult
from symbpg.reader.document import check_file
from symbpg.reader.verdicts.memory import Memory

LATEX, SETTINGS = (".tex", ".sty", ".cls"), ("_quarto.yml", "_config.yml", "myst.yml", "conf.py")
SETTLED, FLAGGED = ("proved", "refuted"), ("refuted", "suspect")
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
    return Path(folder, path)


def rows_of(file: Path, memory: Memory) -> list[StepResult]:
    """The file's own rows, without definitions. With the memory of an earlier check, only changed steps are judged."""
    rows = (row for result in check_file(file, [], 1, memory) for row in result.steps)
    return [row for row in rows if row.status != "definition" and Path(row.place.path).name == file.name]


def slip_outcome(slip: Entry, file: Path, before: list[StepResult], memory: Memory) -> str:
    """What a slip turns its step into: refuted, suspect, proved or missed."""
    original = file.read_bytes()
    lines = original.decode().split("\n")
    head, old, tail = lines[slip["line"] - 1].rpartition(slip["old"])
    assert old, f"the fragment is not on its line: {slip}"
    lines[slip["line"] - 1] = head + slip["new"] + tail
    file.write_bytes("\n".join(lines).encode())
    after = rows_of(file, memory)
    file.write_bytes(original)
    step = slip.get("rows", [slip["line"]])
    was, now = (Counter[str](row.status for row in rows if row.place.line in step) for rows in (before, after))
    if caught := next((status for status in FLAGGED if now[status] > was[status]), None):
        return caught
    return "proved" if set(now) == {"proved"} and now["proved"] >= was["proved"] else "missed"


def score(document: Entry, rows: list[StepResult], slips: list[tuple[Entry, str]]) -> Counter[str]:
    """The document's counts. They are printed, with each fault under them."""
    wrong = set(document.get("wrong", []))
    sound = [row for row in rows if row.place.line not in (*wrong, *document.get("loose", []))]
    accused = [row for row in sound if row.status == "refuted" and row.relation == "=="]
    missed = wrong - {row.place.line for row in rows if row.status in FLAGGED}
    checked = sum(row.status in SETTLED and row.relation == "==" for row in rows)
    counts = Counter(f"slips {outcome}" for _, outcome in slips)
    counts.update(
        steps=document["steps"],
        checked=min(checked, document["steps"]),
        accused=len(accused),
        sound=len(sound),
        suspect=sum(row.status == "suspect" for row in sound),
        wrong=len(wrong),
        found=len(wrong - missed),
        slips=len(slips),
    )
    print(f"{document['name']}: {summary(counts)}")
    for row in sound:
        if row.status == "refuted":
            fault = "falsely accused" if row.relation == "==" else "refuted, and only `=` steps are labelled"
            print(f"  {place_of(row)} is {fault}: {row.message}")
    for line in sorted(missed):
        statuses = ", ".join(row.status for row in rows if row.place.line == line)
        print(f"  line {line} is wrong, and is {statuses or 'no step'}")
    for slip, outcome in slips:
        if outcome != "refuted":
            print(f"  slip at line {slip['line']} ({slip['old']} -> {slip['new']}): {outcome}")
    return counts


def place_of(row: StepResult) -> str:
    return f"line {row.place.line}" + ("" if row.place.cell is None else f" of cell {row.place.cell}")


def summary(n: Counter[str]) -> str:
    return (
        f"checked {n['checked']}/{n['steps']}, falsely accused {n['accused']}, suspect {n['suspect']}/{n['sound']}, "
        f"wrong lines found {n['found']}/{n['wrong']}; of {n['slips']} slips, "
        f"refuted {n['slips refuted']}, suspect {n['slips suspect']}, proved {n['slips proved']}"
    )


@click.command(help=f"{__doc__} CLONES holds a Git clone of each repository, somewhere in a folder named OWNER+NAME.")
@click.argument("clones", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("chosen", nargs=-1, metavar="[NAME or SET]...")
@click.option("--unchecked", is_flag=True, help="List each unchecked step with its cause and source, then the causes.")
@click.option("--slips/--no-slips", "with_slips", default=True, help="Each slip takes another check of its document.")
@click.option("--manifest", type=Path, default=Path(__file__).with_suffix(".toml"), help="The documents and labels.")
def main(clones: Path, chosen: tuple[str, ...], unchecked: bool, with_slips: bool, manifest: Path) -> None:
    documents = tomllib.loads(manifest.read_text(encoding="utf-8"))["document"]
    if unknown := set(chosen) - {document.get(key) for document in documents for key in ("name", "set")}:
        raise click.UsageError(f"{manifest} has no document or set named {', '.join(sorted(unknown))}")
    totals: Counter[str] = Counter()
    causes: Counter[str] = Counter()
    for document in (d for d in documents if not chosen or d["name"] in chosen or d.get("set") in chosen):
        with tempfile.TemporaryDirectory() as folder:
            file, memory = extract(document, clones, Path(folder)), Memory()
            rows = rows_of(file, memory)
            slips = [(slip, slip_outcome(slip, file, rows, memory)) for slip in document.get("slips", []) if with_slips]
        totals.update(score(document, rows, slips))
        for row in (row for row in rows if unchecked and row.status not in SETTLED):
            print(f"  {place_of(row)}, {row.status}: {row.message or row.cause}\n      {' '.join(row.source.split())}")
            causes[row.cause or (row.message if row.status == "unread" else row.status)] += 1
    for cause, count in causes.most_common():
        print(f"{count:4} {cause}")
    print(f"all: {summary(totals)}")


if __name__ == "__main__":
    main()
