"""`using=`: a claim or a chain is checked, and only then becomes a lemma."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from symbpg.bounds import are_defined
from symbpg.checking.deciding import is_proved
from symbpg.checking.question import Question
from symbpg.errors import SymbpgError


@runtime_checkable
class LemmaSource(Protocol):
    title: str

    def as_lemma(self, budget: float) -> Question | str:
        """What it shows, or why it shows nothing."""


def sources(using: object) -> tuple[LemmaSource, ...]:
    items = tuple(using) if isinstance(using, tuple | list) else (using,)
    for item in items:
        if not isinstance(item, LemmaSource):
            raise SymbpgError(f"using= takes a list of Claims or Derivations, not {item!r}")
    return items


def with_lemmas(question: Question, using: Sequence[LemmaSource]) -> Question:
    found = [(source.title, source.as_lemma(question.budget)) for source in using]
    lemmas = tuple(lemma for _, lemma in found if isinstance(lemma, Question))
    remarks = tuple(f"The lemma {title!r} was not used: {why}." for title, why in found if isinstance(why, str))
    return question.but(lemmas=lemmas, remarks=remarks) if found else question


def between_ends(title: str, links: Sequence[Question]) -> Question | str:
    """What a chain of proved steps shows of its first line and its last."""
    relations = {link.relation for link in links} - {"=="}
    if len(relations) > 1:
        raise SymbpgError(f"{title!r} has both <= and >=, so as a lemma it says nothing of its ends")
    if not links[1:]:
        return links[0].but(remarks=())
    lemmas = tuple(dict.fromkeys(lemma for link in links for lemma in link.lemmas))
    ends = links[0].but(rhs=links[-1].rhs, relation=next(iter(relations), "=="), lemmas=lemmas, remarks=())
    # A chain through reward(1, 0) is about models that have a state 1, and its ends may be about all models.
    if not all(ends.statement.has_labels_of(link.statement) for link in links):
        return ends if is_proved(ends) else "a line between its ends names a state or action that they do not"
    # c = c·x/x = ... says nothing at x = 0, where the ends may have a value.
    if are_defined(ends.statement, (link.statement.rhs for link in links[:-1])):
        return ends.but(links=tuple(links))
    return ends if is_proved(ends) else "a line between its ends may have no value where they have one"
