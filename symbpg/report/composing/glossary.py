"""What the symbols of some formulas mean, for a table of notation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from symbpg import notation as n
from symbpg.notation import episode, operators, tables, variables, vectors
from symbpg.notation.printing.definitions import parts_of
from symbpg.notation.prose import Letter, Prose
from symbpg.notation.shorthands import Length

RANK_OF_REWARDS = 0.5
_X, _g, _h = sympy.symbols("X g h")
_f = sympy.Function("f")
_ON = (n.s[n.t], n.a[n.t])


@dataclass(frozen=True)
class Meaning:
    signs: tuple[Any, ...]
    """The classes and symbols whose presence calls for it."""
    symbols: tuple[Any, ...]
    words: Prose
    is_standard: bool = False
    """Whether any paper in the field would use it so."""


def _standard(sign: Any, symbol: Any, *words: Any) -> Meaning:
    return Meaning(_several(sign), _several(symbol), words, is_standard=True)


def _special(sign: Any, symbol: Any, *words: Any) -> Meaning:
    return Meaning(_several(sign), _several(symbol), words)


def _several(items: Any) -> tuple[Any, ...]:
    return items if isinstance(items, tuple) else (items,)


# fmt: off
MEANINGS = (
    _standard((episode.StateAt, episode.ActionAt), _ON, "the state and the action at time ", n.t, ", counted from 0"),
    _standard(n.T, n.T, "the horizon: the number of steps in an episode"),
    _special(n.history, n.history(n.t), "the history up to and including ", n.s[n.t]),
    _standard(n.tau, n.tau, "the whole episode"),
    _special(n.steps, n.steps(n.k, n.t), "the draws from the action at time ", n.k, " to the state at time ", n.t),
    _special(n.done, n.done(n.t), "1 if ", n.s[n.t], " is terminal, so that the episode has ended, and else 0"),
    _special(n.terminal, n.terminal(n.x), "1 if the state ", n.x, " is terminal, and else 0"),
    _special(Length, n.length, "the number of steps before the episode ends"),
    _standard(variables.Domain, (n.States, n.Actions), "the finite sets of states and of actions"),
    _standard(n.p0, n.p0(n.x), "the probability of starting in the state ", n.x),
    _standard(n.P, n.P(n.y, n.x, n.u), "the probability that the action ", n.u, " leads from ", n.x, " to ", n.y),
    _special(n.reward, n.reward(n.x, n.u), "the mean reward of the action ", n.u, " in the state ", n.x),
    _standard((n.pi, n.theta), n.pi(n.u, n.x), "the probability that the policy, with parameters ", n.theta,
              ", takes the action ", n.u, " in the state ", n.x),
    _special(n.mu, n.mu, "another policy, which does not depend on ", n.theta),
    _special(variables.Coordinate, n.theta[n.x, n.u], "the parameter of one state and action"),
    _standard(n.gamma, n.gamma, "the discount"),
    _standard(n.lam, n.lam, "a second decay rate, between 0 and 1"),
    _special(n.G, n.G(n.t), "the discounted return from time ", n.t, ", ", n.G(n.t).definition),
    _standard(n.J, n.J, "the objective, ", n.E(n.G(0))),
    _standard((n.V, n.Q, n.A), (n.V(n.t, n.x), n.Q(n.t, n.x, n.u)), "the mean of ", n.G(n.t), " from the state ", n.x,
              ", and after the action ", n.u, " there. An endless task needs no ", n.t,
              ", and a superscript names another policy"),
    _standard(n.A, n.A(n.t, n.x, n.u), "the advantage, ", n.Q(n.t, n.x, n.u) - n.V(n.t, n.x)),
    _standard(tables.Optimal, (n.optimal_V(n.x), n.optimal_Q(n.x, n.u)), "the values of an optimal policy"),
    _special(n.visitation, n.visitation(n.x), "the discounted state distribution, ", n.visitation(n.x).definition),
    _special(n.stationary, n.stationary(n.x), "the long-run share of time in the state ", n.x),
    _special(n.average_reward, n.average_reward, "the long-run average reward"),
    _special((n.relative_V, n.relative_Q), (n.relative_V(n.x), n.relative_Q(n.x, n.u)),
             "the differential values, which sum the rewards' excess over the average"),
    _special((n.rollout, n.N), n.rollout(n.i, _X), _X, " on episode ", n.i, " of a group of ", n.N,
             " independent episodes, which share their first state unless the theorem says otherwise"),
    _special((n.prompt, n.M), n.prompt(n.m, _X), _X, " on group ", n.m, " of a batch of ", n.M, " independent groups"),
    _standard(n.E, n.E(_X), "the mean over the policy's episodes"),
    _special("under", n.E(_X, under=n.mu), "the mean over the episodes of the policy ", n.mu),
    _special("over", n.E(_X, over=n.a[n.t]), "the mean over the draws that are named, with all else held fixed"),
    _standard(n.Var, n.Var(_X), "the variance"),
    _standard(n.Cov, n.Cov(_X, sympy.Symbol("Y")), "the covariance"),
    _standard(n.Pr, n.Pr(n.Eq(n.s[n.t], n.x)), "the probability of an event"),
    _standard(n.indicator, n.indicator(n.k < n.t), "1 if the condition holds, and else 0"),
    _standard((n.grad, operators.partial_grad), n.grad(_X), "the gradient. Inside a mean, the episode is held fixed. "
              "A product of gradients is their outer product"),
    _special(n.stop_gradient, n.stop_gradient(_X), "the value of ", _X, ", which every gradient takes as constant"),
    _standard((n.dot, n.norm), (n.dot(_g, _h), n.norm(_g)), "the inner product and the Euclidean length"),
    _special(n.derivative, n.derivative(_f(_X)), "the derivative of a function in its argument"),
    _special(n.sigmoid, n.sigmoid(_X), "the logistic function, ", n.sigmoid(_X).definition),
)
# fmt: on
_LETTERS = {
    variables.RolloutSymbol: (26.5, "episodes of a group"),
    variables.PromptSymbol: (27.5, "groups of a batch"),
    variables.IndexSymbol: (0.7, "times, or other whole numbers"),
    variables.StateSymbol: (8.3, "states"),
    variables.ActionSymbol: (8.6, "actions"),
}


def meanings(expressions: Iterable[Any]) -> Iterator[tuple[float, Meaning]]:
    """Those that the expressions call for, with those that their own words call for, each with its rank in a table."""
    parts = parts_of(expressions)
    found: dict[int, Meaning] = {}
    while True:
        present = _signs(parts)
        new = {rank: m for rank, m in enumerate(MEANINGS) if rank not in found and not present.isdisjoint(m.signs)}
        if not new:
            break
        found |= new
        parts += [part for part in parts_of(_formulas(new.values())) if not isinstance(part, AppliedUndef)]
    yield from found.items()
    for part in parts:
        if isinstance(part, episode.RewardAt):
            reward = part.func.of(n.t, *part.args[1:])
            yield RANK_OF_REWARDS, _standard((), reward, "the reward that follows the action ", n.a[n.t])
        elif isinstance(part, n.Policy) and part.formula is None and part not in (n.pi, n.mu):
            yield 13.5, _special((), part, "another policy, which does not depend on ", n.theta)


def own_symbols(expressions: Iterable[Any], known: Iterable[Any] = ()) -> Iterator[tuple[float, Meaning]]:
    """The author's letters, each with its rank. Those that are `known` are defined where they stand."""
    parts = parts_of(expressions)
    functions = {part.func.__name__ for part in parts if isinstance(part, AppliedUndef)}
    vector_names = {part.name for part in parts if isinstance(part, vectors.VectorAt)}
    rewards = {part.args[-1].name for part in parts if isinstance(part, episode.RewardAt)}
    defined = {str(getattr(part, "name", "")) for part in (n.T, n.N, n.M, n.gamma, n.lam, n.theta, *known)}
    for name in functions - defined:
        yield 100, _standard((), sympy.Symbol(name), "functions, arbitrary unless a hypothesis says more")
    for name in vector_names - defined:
        yield 101, _standard((), sympy.Symbol(name), "vectors of the parameters' shape, likewise arbitrary")
    for part in (part for part in parts if not isinstance(part, Letter)):
        if isinstance(part, sympy.Symbol) and part.name not in defined | functions | vector_names | rewards:
            rank, words = next((row for kind, row in _LETTERS.items() if isinstance(part, kind)), (102, "constants"))
            yield rank, _standard((), sympy.Symbol(part.name.replace("°", "").rstrip("'′")), words)


def _formulas(found: Iterable[Meaning]) -> Iterator[Any]:
    return (part for meaning in found for part in meaning.words if not isinstance(part, str))


def _signs(parts: list[Any]) -> set[Any]:
    moments = [part for part in parts if isinstance(part, operators.Moment)]
    options = {"over" for part in moments if part.over} | {"under" for part in moments if part.under}
    return {*parts, *options, *(kind for part in parts for kind in type(part).__mro__)}
