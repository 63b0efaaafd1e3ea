"""Damaged documents give results or a clear error, never a crash. SYMBPG_FUZZ_SEEDS sets how many are tried."""

import os
import random
import re

from symbpg import SymbpgError
from symbpg.reader.document import BUG
from symbpg.reader.verdicts.judging import Judge
from tests.reader.test_conventions import CONVENTIONS
from tests.reader.test_misreadings import LAWS, SCRIPTS
from tests.reader.test_notations import DOCUMENTS

TEXTS = [
    *(text for text, _ in CONVENTIONS.values()),
    *DOCUMENTS.values(),
    *(f"$${text}$$" for text, _ in LAWS + SCRIPTS),
]
PIECE = re.compile(r"\\[a-zA-Z]+|\\.|\s+|.")
PIECES = sorted({piece for text in TEXTS for piece in PIECE.findall(text)})
SYMBOLS = [
    *"satkTrRGVQAEJpPbdNi01",
    *[
        r"\pi",
        r"\theta",
        r"\tau",
        r"\gamma",
        r"\sum",
        r"\prod",
        r"\int",
        r"\nabla",
        r"\log",
        r"\infty",
        r"\dots",
        r"\mu",
    ],
]


def damaged(rng):
    pieces = PIECE.findall(rng.choice(TEXTS))
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(pieces))
        if rng.random() < 0.7:  # Swapping one symbol for another mostly leaves a formula that can be parsed.
            start = rng.choice([place for place, piece in enumerate(pieces) if piece in SYMBOLS] or [start])
            pieces[start] = rng.choice(SYMBOLS) + " "
            continue
        donor = PIECE.findall(rng.choice(TEXTS))
        graft = donor[(cut := rng.randrange(len(donor))) : cut + rng.randint(1, 9)]
        pieces[start : start + rng.choice((0, 1, 1, 4))] = rng.choice(([], [rng.choice(PIECES)], graft))
    return "".join(pieces)


def test_damaged_documents(steps_of):
    seeds, with_steps = range(int(os.environ.get("SYMBPG_FUZZ_SEEDS", "30"))), 0
    for seed in seeds:
        text = damaged(random.Random(seed))
        try:
            steps = steps_of(text)
        except SymbpgError as error:
            assert "declaration" in str(error), seed
            continue
        assert all(step.message and 1 <= step.place.line <= text.count("\n") + 1 for step in steps), seed
        assert not any(BUG in step.message for step in steps), seed
        with_steps += bool(steps)
    assert with_steps > len(seeds) / 2


def test_a_fault_in_one_step_spares_the_others(steps_of, monkeypatch):
    row = Judge.row
    monkeypatch.setattr(Judge, "row", lambda judge, step: row(judge, step) if step.place.line > 1 else [][0])
    first, second = steps_of("$$E[r_t] = 2 E[r_t]$$\n$$\\sum_a \\pi(a|s) = 1$$")
    assert (first.status, first.message, second.status) == ("unread", f"{BUG} (IndexError)", "proved")
