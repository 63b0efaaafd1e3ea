"""Mutation testing of one package, on a temporary copy. Fails if a mutant survives without a reason."""

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, gettempdir

import pytest

from tests.mutation.mutants import mutants
from tests.mutation.reasons import read_reasons
from tests.mutation.trials import Trials

ROOT = Path(__file__).parents[2]
PACKAGES = {"exact": ("symbpg/exact", "tests/exact"), "kernel": ("symbpg/prover", "tests/prover")}
ALIVE = ("survived", "uncovered")


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("package", choices=PACKAGES)
    parser.add_argument("--sample", type=int, help="try only this many; a larger sample contains a smaller one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="try only mutants with this text in their name")
    parser.add_argument("--survivors", action="store_true", help="try only the recorded survivors with no reason")
    parser.add_argument("--resume", action="store_true", help="skip the mutants that have a recorded outcome")
    parser.add_argument("--record", type=Path, help="the file of outcomes, by default in the temporary directory")
    parser.add_argument("--tests", nargs=argparse.REMAINDER, help="arguments for pytest, in place of the usual tests")
    return parser.parse_args()


def every_mutant(folder, seed):
    found = [each for path in sorted(folder.rglob("*.py")) for each in mutants(path, path.relative_to(folder))]
    # Shuffled by name, so that an edit to the package leaves the rest of a sample as it was.
    return sorted(found, key=lambda mutant: Random(f"{seed} {mutant.name}").random())


def run(chosen, tests, report):
    sys.path.insert(0, str(Path.cwd()))
    # Idle threads would be charged to a test's time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    flags = ["-qq", "--tb=no", "--capture=no", "-p", "no:cacheprovider"]
    if status := pytest.main([*flags, *tests], plugins=[Trials(chosen, report)]):
        sys.exit(status)


def main():
    given = options()
    folder, tests = PACKAGES[given.package]
    record = (given.record or Path(gettempdir(), f"symbpg-mutants-{given.package}.jsonl")).resolve()
    if not (given.survivors or given.resume):
        record.write_text("")
    outcomes = {name: outcome for name, outcome, _ in map(json.loads, record.read_text().splitlines())}
    reasons = read_reasons(given.package)

    def is_unexplained(mutant):
        return outcomes.get(mutant.name) in ALIVE and mutant.name not in reasons

    def report(mutant, outcome, killer):
        outcomes[mutant.name] = outcome
        with record.open("a") as file:
            print(json.dumps([mutant.name, outcome, killer], ensure_ascii=False), file=file)
        if is_unexplained(mutant):
            print(f"{outcome} at line {mutant.node.lineno}: {mutant.name}", flush=True)

    with TemporaryDirectory() as copy, chdir(copy):
        for part in ("symbpg", "tests", "derivations", "docs"):
            shutil.copytree(ROOT / part, part, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        everything = every_mutant(Path.cwd() / folder, given.seed)
        sample = [mutant for mutant in everything if given.only in mutant.name][: given.sample]
        if chosen := [m for m in sample if (is_unexplained(m) if given.survivors else m.name not in outcomes)]:
            run(chosen, given.tests or [tests], report)

    for name in sorted(reasons.keys() - {mutant.name for mutant in everything}):
        print(f"a reason for no mutant: {name}")
    tally = Counter(outcomes[mutant.name] for mutant in sample if mutant.name in outcomes)
    unexplained = sum(map(is_unexplained, sample))
    print(f"{tally.total()} of {len(everything)} mutants: {dict(tally)}; {unexplained} alive with no reason")
    print(f"{sum(os.times()[:4]):.0f} CPU seconds; outcomes are in {record}")
    return bool(unexplained)


if __name__ == "__main__":
    sys.exit(main())
