"""One finite MDP with its policy, and whatever else has been bound to it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import sympy

from symbpg import notation
from symbpg.errors import ModelError
from symbpg.models.bindings import (
    Bindings,
    check_symbols,
    meant_keyword,
    read_bindings,
    read_horizon,
    read_unit_constant,
)
from symbpg.models.dynamics import Outcomes, read_outcomes, read_start, read_tables, read_terminal
from symbpg.models.entries import read_list, symbols_of
from symbpg.models.environments import read_environment
from symbpg.models.functions import BoundFunction
from symbpg.models.policies import ParametricPolicy, PolicyTable, read_parametric_policy
from symbpg.notation.prose import counted

_NOTATION_NAMES = {"horizon": "T", "policy": "pi", "group_size": "N", "batch_size": "M"}
"""The model's own words for what the notation has a symbol for."""
_FIXED_PARTS = ("transitions", "rewards", "outcomes", "terminal")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MDP:
    """An immutable finite MDP. States and actions are numbered from 0, and every entry is an exact SymPy expression.

    `transitions[x][u][y]` is a probability. `rewards[x][u]` or `rewards[x][u][y]` is an amount or, for a noisy reward,
    a dictionary {amount: probability}. `start` is a state, a list of probabilities or a dictionary of them.
    `policy` is None (free probabilities `p_x_u`, the last action taking the rest), a table `[x][u]` of probabilities,
    `Softmax` or `Sigmoid`. The rows of terminal states are not read.

    A symbol is either one of `parameters` or one of `symbols`, and no two have the same name. Values bound to the
    latter have been substituted everywhere. Values bound to parameters have not: differentiate `policy` first, then
    substitute `parameter_values`.
    """

    outcomes: Outcomes
    """`outcomes[x][u]` lists (probability, next_state, reward): no probability 0, and no pair listed twice.
    In a terminal state x it is just (1, x, 0)."""
    start: tuple[sympy.Expr, ...]
    """One probability for each state; 0 in the terminal ones."""
    terminal: frozenset[int]
    horizon: Any
    """An `int` of at least 1, or `sympy.oo`."""
    gamma: sympy.Expr
    """What the notation's `gamma` stands for: a number in [0, 1], or an expression (by default, `gamma` itself)."""
    _pi: ParametricPolicy
    _bindings: Bindings

    def __init__(
        self,
        transitions: Any,
        rewards: Any,
        *,
        start: Any = 0,
        horizon: Any,
        gamma: Any = notation.gamma,
        terminal: Any = (),
        policy: Any = None,
    ) -> None:
        transitions = read_list(transitions, "transitions", None, "state")
        terminal = read_terminal(terminal, len(transitions))
        self._fill(read_tables(transitions, rewards, terminal), start, horizon, gamma, terminal, policy)

    @classmethod
    def from_outcomes(
        cls,
        outcomes: Any,
        *,
        start: Any = 0,
        horizon: Any,
        gamma: Any = notation.gamma,
        terminal: Any = (),
        policy: Any = None,
    ) -> MDP:
        """From the sparse joint law: `outcomes[x][u]` lists (probability, next state, reward)."""
        outcomes = read_list(outcomes, "outcomes", None, "state")
        terminal = read_terminal(terminal, len(outcomes))
        model = cls.__new__(cls)
        model._fill(read_outcomes(outcomes, terminal), start, horizon, gamma, terminal, policy)
        return model

    @classmethod
    def from_gymnasium(cls, env: Any, *, horizon: Any, gamma: Any = notation.gamma, policy: Any = None) -> MDP:
        """From a tabular environment, such as FrozenLake, CliffWalking or Taxi. `horizon` replaces its time limit.

        States keep their numbers. One terminal state is added only if a state can both end an episode and not.
        """
        outcomes, start, terminal = read_environment(env)
        return cls.from_outcomes(outcomes, start=start, horizon=horizon, gamma=gamma, terminal=terminal, policy=policy)

    def _fill(
        self, outcomes: Outcomes, start: Any, horizon: Any, gamma: Any, terminal: frozenset[int], policy: Any
    ) -> None:
        self.__dict__.update(
            outcomes=outcomes,
            start=read_start(start, len(outcomes), terminal),
            terminal=terminal,
            horizon=read_horizon(horizon),
            gamma=read_unit_constant(gamma, "gamma"),
            _pi=read_parametric_policy(policy, len(outcomes), len(outcomes[0]), terminal),
            _bindings=Bindings(),
        )
        check_symbols(self.parameters, self.symbols, self.gamma)
        if self.gamma != notation.gamma and notation.gamma in self.symbols:
            self.__dict__.update(self._substitute({notation.gamma: self.gamma}))
            del self.__dict__["symbols"]

    @property
    def state_count(self) -> int:
        return len(self.outcomes)

    @property
    def action_count(self) -> int:
        return len(self.outcomes[0])

    @property
    def is_infinite(self) -> bool:
        return self.horizon is sympy.oo

    @property
    def policy(self) -> PolicyTable:
        """The policy pi, in `parameters` alone."""
        return self._pi.table

    @property
    def has_free_policy(self) -> bool:
        """Whether the policy was given as None, so that its parameters are its probabilities."""
        return self._pi.is_free

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """θ, flattened: the user's symbols by name (w2 before w10), or `p_x_u` or `theta_x_u` row by row.

        The symbols or numeric logits of a terminal state are among them, though the policy does not read them.
        """
        return self._pi.parameters

    @property
    def parameter_shape(self) -> tuple[int, ...]:
        """The shape of a gradient: that of numeric logits, else `(len(parameters),)`."""
        return self._pi.shape

    @cached_property
    def parameter_values(self) -> Mapping[sympy.Symbol, sympy.Expr]:
        """The numbers that some or all of `parameters` have."""
        return MappingProxyType(dict(self._pi.values))

    @cached_property
    def symbols(self) -> frozenset[sympy.Symbol]:
        """Those of the dynamics, the start, the discount, the other policies and the constants' values."""
        dynamics = (entry for row in self.outcomes for law in row for p, _, paid in law for entry in (p, paid))
        found = symbols_of((*dynamics, *self.start, self.gamma, *self._bindings.constants.values()))
        return found.union(*(policy.symbols for policy in self._bindings.policies.values()))

    @property
    def group_size(self) -> int | None:
        """N, if it has been bound."""
        return self._bindings.group_size

    @property
    def batch_size(self) -> int | None:
        """M, if it has been bound."""
        return self._bindings.batch_size

    @property
    def constants(self) -> Mapping[str, sympy.Expr]:
        """The values of a claim's constants, by name: always "gamma", and any that was bound, such as "lam"."""
        return {**self._bindings.constants, "gamma": self.gamma}

    @property
    def policies(self) -> Mapping[str, PolicyTable]:
        """By name: always "pi", and any that was bound. Only "pi" has parameters in it."""
        return {**self._bindings.policies, "pi": self.policy}

    @property
    def function_names(self) -> frozenset[str]:
        return frozenset(self._bindings.functions)

    def function_value(
        self, name: str, arguments: tuple[Any, ...], *, reads_theta: bool = False, partials: tuple[int, ...] = ()
    ) -> sympy.Expr:
        """A bound function at `arguments`, which leave out θ: numbers, and (s[0], a[0], r[0], ..., s[t]) for a history.

        Like `policy`, the value of a function that `reads_theta` is an expression in `parameters`.
        `partials` are the positions of the arguments to differentiate in.
        """
        (value,) = self._function(name).entries(arguments, partials, None)
        return self._checked(value, name, arguments, reads_theta)

    def vector_value(
        self, name: str, arguments: tuple[Any, ...], *, reads_theta: bool = False, partials: tuple[int, ...] = ()
    ) -> tuple[sympy.Expr, ...]:
        """The same for a `Vector` or a `VectorFunction`, with an entry for each of `parameters`."""
        entries = self._function(name).entries(arguments, partials, self.parameter_shape)
        return tuple(self._checked(entry, name, arguments, reads_theta) for entry in entries)

    def _function(self, name: str) -> BoundFunction:
        if name not in self._bindings.functions:
            raise ModelError(f"the function {name} has no values on this model: give them with model.bind({name}=...)")
        return self._bindings.functions[name]

    def _checked(self, value: sympy.Expr, name: str, arguments: tuple[Any, ...], reads_theta: bool) -> sympy.Expr:
        if value.is_Rational:
            return value
        if not reads_theta and (read := value.free_symbols.intersection(self.parameters)):
            raise ModelError(
                f"{name}{arguments} is {value}, which reads the policy's parameter {min(map(str, read))}: "
                f"write {name} with theta among its arguments"
            )
        constants = self.constants
        return value.xreplace({symbol: constants.get(symbol.name, symbol) for symbol in value.free_symbols})

    def bind(self, values: Mapping[Any, Any] = MappingProxyType({}), /, **named: Any) -> MDP:
        """A copy with more bound, by keyword or by a dictionary from the notation's objects.

        - `mu=table`, `old=Softmax(...)`, `{Policy("old"): table}`: another policy. `pi=...` replaces the model's own.
        - `b=callable`, `b=table`: a `Function`. It gets its arguments without θ, and a table is keyed by them. One
          that reads θ gives expressions in `parameters`.
        - `w=array`, `phi=callable`, `phi=table`: a `Vector` or a `VectorFunction`, with values of θ's shape.
        - `N=4`, `M=2`, `T=10`, `gamma=0.9`, `lam=0.5`, or any other symbol.
        - `theta=array`: every parameter. A parameter with a value stays a parameter, so gradients are taken there.
        - `horizon=`, `policy=`, `start=`: as for `MDP` itself.
        """
        items = [(self._read_key(key), value) for key, value in (*values.items(), *named.items())]
        starts = [value for key, value in items if key is notation.p0]
        if len(starts) > 1:
            raise ModelError("the start is given twice: keep one")
        others = [(key, value) for key, value in items if key is not notation.p0]
        pi, bindings, horizon = read_bindings(self._pi, self._bindings, self.horizon, self.terminal, others)
        start = read_start(starts[0], self.state_count, self.terminal) if starts else self.start
        model = self._copy(_pi=pi, _bindings=bindings, horizon=horizon, start=start)
        check_symbols(model.parameters, model.symbols, model.gamma)
        bound = {
            symbol: bindings.constants[symbol.name] for symbol in model.symbols if symbol.name in bindings.constants
        }
        changes = model._substitute(bound) if bound else {}
        if "gamma" in bindings.constants and bindings.constants["gamma"] != self._bindings.constants.get("gamma"):
            changes["gamma"] = bindings.constants["gamma"]
        return model._copy(**changes)

    def without_parameter_values(self) -> MDP:
        """A copy in which every parameter is a symbol."""
        return self._copy(_pi=replace(self._pi, values=())) if self._pi.values else self

    def _read_key(self, key: Any) -> Any:
        """A keyword of `MDP` means what it does there, unless one of the model's own symbols has that name."""
        if not isinstance(key, str) or any(symbol.name == key for symbol in (*self.symbols, *self.parameters)):
            return key
        if key in _FIXED_PARTS:
            raise ModelError(
                f"bind cannot change a model's {key}: make a new MDP. "
                f"For your own function of that name, write bind({{Function({key!r}): ...}})"
            )
        if meant := meant_keyword(key):
            raise ModelError(
                f"bind has no keyword {key}: write {meant}=. "
                f"For your own constant or function of that name, write bind({{Symbol({key!r}): ...}}) or Function"
            )
        return notation.p0 if key in ("start", "p0") else _NOTATION_NAMES.get(key, key)

    def _substitute(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> dict[str, Any]:
        """The fields at these values, checked again."""
        outcomes = [
            [[(p.xreplace(values), y, paid.xreplace(values)) for p, y, paid in law] for law in row]
            for row in self.outcomes
        ]
        policies = {name: policy.substitute(values, name) for name, policy in self._bindings.policies.items()}
        constants = {name: value.xreplace(values) for name, value in self._bindings.constants.items()}
        # The discount alone can simply be replaced.
        read = self._copy(gamma=sympy.S.One).symbols if self.gamma == notation.gamma else self.symbols
        substituted = self._bindings.substituted.union(symbol.name for symbol in read & values.keys())
        return {
            "outcomes": read_outcomes(outcomes, self.terminal),
            "start": read_start([p.xreplace(values) for p in self.start], self.state_count, self.terminal),
            "gamma": read_unit_constant(self.gamma.xreplace(values), "gamma"),
            "_bindings": replace(self._bindings, policies=policies, constants=constants, substituted=substituted),
        }

    def _copy(self, **changes: Any) -> MDP:
        model = object.__new__(type(self))
        model.__dict__.update(self.__getstate__(), **changes)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def _repr_html_(self) -> str | None:
        from symbpg.models.diagram import model_html

        return model_html(self)

    def __repr__(self) -> str:
        terminal = f" ({len(self.terminal)} terminal)" if self.terminal else ""
        kind = "free" if self.has_free_policy else "softmax" if self.policy.is_softmax else "tabulated"
        return (
            f"<MDP: {counted(self.state_count, 'state')}{terminal}, {counted(self.action_count, 'action')}, "
            f"horizon {self.horizon}, discount {self.gamma}, "
            f"{kind} policy with {counted(math.prod(self.parameter_shape), 'parameter')}>"
        )
