"""Why a mutant survives. In survivors.txt each reason is followed by its mutants' names, indented."""

from pathlib import Path


def read_reasons():
    reasons, reason = {}, None
    for line in Path(__file__).with_name("survivors.txt").read_text().splitlines():
        if line.startswith(" "):
            reasons[line.strip()] = reason
        elif line:
            reason = line
    return reasons
