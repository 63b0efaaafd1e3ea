"""Chooses between a claim about all models and a claim about one."""

from dataclasses import replace

from symbpg.checking.deciding import all_models, one_model, premises
from symbpg.checking.question import Decision, Method, Question
from symbpg.errors import SymbpgError
from symbpg.notation.prose import Paragraph
from symbpg.proofs import Step


def decide(question: Question, method: Method | None = None) -> Decision:
    if question.links:
        return _by_links(question)
    if question.on is None:
        premises.refuse_false_policies(question.statement)
    decision = (
        all_models.decide(question, method) if question.on is None else one_model.decide(question, question.on, method)
    )
    remarks = tuple(Paragraph((words,)) for words in question.remarks)
    return replace(decision, notes=lambda: (*remarks, *decision.notes())) if remarks else decision


def _by_links(question: Question) -> Decision:
    decisions = [decide(link) for link in question.links]
    if any(decision.status != "proved" for decision in decisions):
        return decide(question.but(links=()))

    def steps() -> tuple[Step, ...]:
        pairs = zip(question.links, decisions, strict=True)
        return tuple(
            step for link, decision in pairs for step in decision.steps() or [Step(link.lhs, link.relation, link.rhs)]
        )

    return Decision("proved", "rules", steps=steps)


def is_proved(question: Question) -> bool:
    """For claims that symbpg itself proposes, which may be ill-formed, and whose refutation nobody needs."""
    try:
        if question.on is None:
            return all_models.decide(question, None, thorough=False).status == "proved"
        return decide(question).status == "proved"
    except SymbpgError:
        return False
