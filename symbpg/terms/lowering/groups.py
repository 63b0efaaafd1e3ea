"""What may stand beside a rollout or a prompt."""

from collections.abc import Iterator, Sequence

from symbpg.errors import NotationError
from symbpg.notation.printing import source
from symbpg.terms import nodes as n
from symbpg.terms.raising import to_notation


def rollout(index: n.Term, body: n.Term, shared_start: bool) -> n.Term:
    if body.reads_group or body.reads_batch:
        raise NotationError(f"a rollout cannot hold another, or a prompt, as {source(to_notation(body))} does")
    return body if body.sort is n.Sort.THETA else n.Rollout(index, body, shared_start)


def prompt(index: n.Term, body: n.Term, has_rollouts: bool) -> n.Term:
    """In a claim without rollouts, each prompt has one episode, and the first of its group serves as that."""
    if body.reads_batch:
        raise NotationError(f"a prompt cannot hold another, as {source(to_notation(body))} does")
    if not has_rollouts and body.is_random:
        body = n.Rollout(n.ZERO, body)
    _check_named([body], shared_start=all(part.shared_start for part in body.walk() if isinstance(part, n.Rollout)))
    return body if body.sort is n.Sort.THETA else n.Prompt(index, body)


def check_together(terms: Sequence[n.Term], *, redraws: bool = False) -> None:
    """`terms` are read on one episode or group. In a group, each variable must say whose it is."""
    is_batch = any(term.reads_batch for term in terms)
    if not is_batch and not any(term.reads_group for term in terms):
        return
    if redraws:
        raise NotationError("over= cannot redraw a group: write rollout(i, E(X, over=...))")
    if is_batch and (bare := next((part for term in terms for part in _bare(term, n.Prompt)), None)):
        written = source(to_notation(bare))
        raise NotationError(f"{written} stands beside a prompt, so its group is unclear: write prompt(m, ...)")
    rollouts = (part for term in terms for part in term.walk() if isinstance(part, n.Rollout))
    _check_named(terms, shared_start=all(part.shared_start for part in rollouts))


def _check_named(terms: Sequence[n.Term], shared_start: bool) -> None:
    for variable in (variable for term in terms for variable in _bare(term, (n.Rollout, n.Prompt))):
        if not (shared_start and variable == n.State(n.ZERO)):
            written = source(to_notation(variable))
            raise NotationError(f"{written} stands beside a rollout, so its episode is unclear: write rollout(i, ...)")


def check_starts(terms: Sequence[n.Term]) -> None:
    if len({part.shared_start for term in terms for part in term.walk() if isinstance(part, n.Rollout)}) > 1:
        raise NotationError("some rollouts share their start and some do not: give all the same shared_start")


def _bare(term: n.Term, owners: type | tuple[type, ...]) -> Iterator[n.Term]:
    """The random variables in it that stand in none of `owners`."""
    if isinstance(term, owners) or not term.is_random:
        return
    is_redrawn = isinstance(term, n.Expect) and isinstance(term.law, n.Redraw)
    if is_redrawn or isinstance(term, n.EpisodeVariable | n.Rollout):
        yield term
        return
    for child in term.law.held if isinstance(term, n.Expect) else term.children:
        yield from _bare(child, owners)
