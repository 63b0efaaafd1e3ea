"""One claim, in LaTeX or in the Python notation. Symbols that it does not define mean what they do in the notation."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from symbpg.checking import check
from symbpg.checking.results import Place, Result, StepResult
from symbpg.errors import NotationError
from symbpg.reader.meaning.outline import Outline
from symbpg.reader.meaning.vocabulary import Vocabulary
from symbpg.reader.python_notation import PythonReader, is_python
from symbpg.reader.text.containers import Source
from symbpg.reader.text.project import Comment, Omission, formulas_in
from symbpg.reader.verdicts.checker import RELATIONS, Checker
from symbpg.reader.verdicts.judging import Judge

_PATH = Path("<formula>")


def check_claim(text: str, declarations: Sequence[str], budget: float) -> Result:
    steps = (_python_steps if is_python(text) else _latex_steps)(text, declarations, budget)
    result = Result(" ".join(text.split()), tuple(steps))
    if not result.steps:
        raise NotationError(
            rf"`{text}` claims nothing: write two sides with =, \le or \ge (in Python, ==) between them"
        )
    return result


def _python_steps(text: str, declarations: Sequence[str], budget: float) -> Iterator[StepResult]:
    reader = PythonReader()
    where = tuple(condition for declaration in declarations for condition in reader.declare(declaration))
    sides, relations = reader.claim(text)
    for lhs, relation, rhs in zip(sides, relations, sides[1:], strict=False):
        verdict = check(lhs, rhs, where=where, relation=relation, budget=budget)
        yield StepResult(Place(str(_PATH), 1), verdict.status, verdict, source=text)


def _latex_steps(text: str, declarations: Sequence[str], budget: float) -> Iterator[StepResult]:
    source = Source(_PATH, text)
    comments = [Comment(Source(Path("<declaration>"), line), 0, line.strip()) for line in declarations]
    vocabulary = Vocabulary(states={"s", "S", "x", "y"}, actions={"a", "A", "u"})
    outline = Outline([*comments, *formulas_in(source)], str(_PATH), vocabulary, standalone=True)
    judge = Judge(Checker(outline.timekeeping, budget, standalone=True))
    for chain in outline.chains():
        if isinstance(chain, Omission):
            raise NotationError(chain.reason)
        for step in chain:
            if step.sign not in RELATIONS:
                yield StepResult(step.place, "unread", source=text, message=f"`{step.sign}` cannot be checked")
            else:
                yield judge.row(step)
