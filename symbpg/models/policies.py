"""The ways to write a policy, and the checked table that a model keeps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from symbpg.errors import ModelError
from symbpg.models.entries import is_list, known_sign, read_distribution, read_entry, read_list, symbols_of

Table = tuple[tuple[sympy.Expr, ...], ...]


@dataclass(frozen=True, eq=False)
class Softmax:
    """pi(u | x) is proportional to exp(logits[x][u]).

    If every logit is a number, the logits are the parameters. Otherwise the symbols in them are.
    """

    logits: Any


@dataclass(frozen=True, eq=False)
class Sigmoid:
    """For two actions: pi(1 | x) is 1 / (1 + exp(-logits[x])). The parameters are as for `Softmax`."""

    logits: Any


@dataclass(frozen=True)
class PolicyTable:
    """A checked policy: `entries[x][u]` are logits if `is_softmax`, else probabilities. Terminal rows are uniform."""

    entries: Table
    is_softmax: bool

    @cached_property
    def probabilities(self) -> Table:
        if not self.is_softmax:
            return self.entries
        weights = [[sympy.exp(logit) for logit in row] for row in self.entries]
        return tuple(tuple(weight / sympy.Add(*row) for weight in row) for row in weights)

    @cached_property
    def symbols(self) -> frozenset[sympy.Symbol]:
        return symbols_of(entry for row in self.entries for entry in row)

    def substitute(self, values: Mapping[sympy.Symbol, sympy.Expr], name: str) -> "PolicyTable":
        """The policy at these values, checked again."""
        rows = [[entry.xreplace(values) for entry in row] for row in self.entries]
        return read_policy(Softmax(rows) if self.is_softmax else rows, name, len(rows), len(rows[0]), frozenset())


@dataclass(frozen=True)
class ParametricPolicy:
    """The policy pi, with its parameters in order, their shape, and the values of those that have one."""

    table: PolicyTable
    parameters: tuple[sympy.Symbol, ...]
    shape: tuple[int, ...]
    values: tuple[tuple[sympy.Symbol, sympy.Expr], ...] = ()
    is_free: bool = False


def read_parametric_policy(policy: Any, states: int, actions: int, terminal: frozenset[int]) -> ParametricPolicy:
    if policy is None:
        return _free_policy(states, actions, terminal)
    table = read_policy(policy, "policy", states, actions, terminal)
    symbols = table.symbols | _symbols_in(policy.logits if table.is_softmax else policy)
    if table.is_softmax and not symbols:
        return _logits_as_parameters(table, terminal, isinstance(policy, Sigmoid))
    parameters = tuple(sorted(symbols, key=_natural_order))
    return ParametricPolicy(table, parameters, (len(parameters),))


def read_policy(policy: Any, name: str, states: int, actions: int, terminal: frozenset[int]) -> PolicyTable:
    if isinstance(policy, Sigmoid):
        if actions != 2:
            raise ModelError(f"{name} is a Sigmoid, but the model has {actions} actions, not 2: use Softmax")
        policy = Softmax([[0, logit] for logit in read_list(policy.logits, f"{name}.logits", states, "state")])
    is_softmax = isinstance(policy, Softmax)
    place = f"{name}.logits" if is_softmax else name
    rows = read_list(policy.logits if is_softmax else policy, place, states, "state")
    uniform = (sympy.S.Zero if is_softmax else sympy.Rational(1, actions),) * actions
    read_row = _read_logits if is_softmax else _read_probabilities
    entries = (uniform if x in terminal else read_row(rows[x], f"{place}[{x}]", actions) for x in range(states))
    return PolicyTable(tuple(entries), is_softmax)


def _symbols_in(written: Any) -> frozenset[sympy.Symbol]:
    """Those of terminal states' rows too, so that a gradient has an entry for every symbol that the user wrote."""
    if isinstance(written, sympy.Basic | sympy.MatrixBase):
        return frozenset(written.free_symbols)
    return frozenset().union(*map(_symbols_in, written)) if is_list(written) else frozenset()


def _read_logits(row: Any, place: str, actions: int) -> tuple[sympy.Expr, ...]:
    return tuple(read_entry(logit, f"{place}[{u}]") for u, logit in enumerate(read_list(row, place, actions, "action")))


def _read_probabilities(row: Any, place: str, actions: int) -> tuple[sympy.Expr, ...]:
    probabilities = read_distribution(read_list(row, place, actions, "action"), place)
    for u in range(actions):
        if u not in probabilities or known_sign(probabilities[u]) == 0:
            shown = probabilities.get(u, 0)
            raise ModelError(f"{place}[{u}] is {shown}: a policy must give every action a positive probability")
    return tuple(probabilities.values())


def _free_policy(states: int, actions: int, terminal: frozenset[int]) -> ParametricPolicy:
    live = [x for x in range(states) if x not in terminal]
    free = {x: [sympy.Symbol(f"p_{x}_{u}") for u in range(actions - 1)] for x in live}
    uniform = (sympy.Rational(1, actions),) * actions
    rows = tuple((*free[x], 1 - sympy.Add(*free[x])) if x in free else uniform for x in range(states))
    parameters = tuple(symbol for x in live for symbol in free[x])
    return ParametricPolicy(PolicyTable(rows, is_softmax=False), parameters, (len(parameters),), is_free=True)


def _logits_as_parameters(table: PolicyTable, terminal: frozenset[int], is_sigmoid: bool) -> ParametricPolicy:
    states, actions = len(table.entries), len(table.entries[0])
    if is_sigmoid:
        symbols = {(x, 1): sympy.Symbol(f"theta_{x}") for x in range(states)}
    else:
        symbols = {(x, u): sympy.Symbol(f"theta_{x}_{u}") for x in range(states) for u in range(actions)}
    rows = tuple(
        row if x in terminal else tuple(symbols.get((x, u), logit) for u, logit in enumerate(row))
        for x, row in enumerate(table.entries)
    )
    values = tuple((symbol, table.entries[x][u]) for (x, u), symbol in symbols.items())
    shape = (states,) if is_sigmoid else (states, actions)
    return ParametricPolicy(PolicyTable(rows, is_softmax=True), tuple(symbols.values()), shape, values)


def _natural_order(symbol: sympy.Symbol) -> list[Any]:
    """w2 comes before w10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", symbol.name))]
