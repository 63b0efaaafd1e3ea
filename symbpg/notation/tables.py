"""What a model and its policies determine: probabilities, mean rewards and values."""

import inspect
import itertools
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.symbol import Str

from symbpg.errors import NotationError
from symbpg.notation.base import Notation, Printable, as_basic
from symbpg.notation.episode import StateAt, prompt, rollout
from symbpg.notation.variables import (
    POLICY_ACTION,
    POLICY_STATE,
    ActionSymbol,
    StateSymbol,
    T,
    fresh,
    gamma,
    theta,
    u,
    x,
)


class Policy(Printable, sympy.Basic):
    """`Policy("ref")` is any policy free of θ; `Policy("mix", lambda u, x: ...)` is the one with that formula."""

    def __new__(cls, name: str | Str, formula: Any = None) -> Any:
        if isinstance(name, Str):
            return sympy.Basic.__new__(cls, name, *([] if formula is None else [as_first_written(formula)]))
        if not isinstance(name, str) or name in ("", "pi"):
            raise NotationError(f"{name!r} cannot name another policy: write, say, Policy('ref')")
        return sympy.Basic.__new__(cls, Str(name), *([] if formula is None else [of_action_and_state(formula)]))

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @property
    def formula(self) -> Any:
        """The probability of `POLICY_ACTION` in `POLICY_STATE`, or None."""
        return self.args[1] if self.args[1:] else None

    @property
    def is_never_zero(self) -> bool:
        return self.formula is None

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        return set().union(*(arg.free_symbols for arg in self.args[1:])) - {POLICY_ACTION, POLICY_STATE}

    def _eval_subs(self, old: sympy.Basic, new: sympy.Basic) -> Any:
        return self if old in (POLICY_ACTION, POLICY_STATE) else None

    def __call__(self, *arguments: object) -> Any:
        if len(arguments) != 2:
            raise NotationError(f"write {self.name}(action, state)")
        return PolicyAt(self, *arguments)


_SERIALS = itertools.count()
_SPELLINGS: dict[Any, Any] = {}


def of_action_and_state(formula: Callable[[Any, Any], object]) -> Any:
    """A Python function of (action, state), as an expression in `POLICY_ACTION` and `POLICY_STATE`."""
    usage = "a policy's formula is a function of an action and a state: write lambda u, x: ..."
    if isinstance(formula, sympy.Expr) or not callable(formula):
        raise NotationError(usage)
    try:
        inspect.signature(formula).bind(POLICY_ACTION, POLICY_STATE)
    except TypeError:
        raise NotationError(usage) from None
    # Variables of this call's own, so that a policy made inside the formula cannot take them for its own.
    serial = next(_SERIALS)
    action, state = ActionSymbol(f"u°{serial}"), StateSymbol(f"x°{serial}")
    body = as_basic(formula(action, state), "a policy's formula")
    if any(policy.has(action, state) for policy in body.atoms(Policy)):
        raise NotationError("a policy made inside another's formula cannot read that formula's action or state")
    return as_first_written(body.xreplace({action: POLICY_ACTION, state: POLICY_STATE}))


@lru_cache(maxsize=1024)
def as_first_written(formula: Any) -> Any:
    """SymPy's `Abs` turns a 1 - c inside it into -(c - 1), which must not make a second policy of the first."""
    return _SPELLINGS.setdefault(sympy.signsimp(formula), formula)


def in_plain_variables(formula: Any) -> tuple[Any, Any, Any]:
    """A policy's formula, and the action and state that it is then written in: u and x, primed if they are taken."""
    action, state = fresh(u, formula), fresh(x, formula)
    return formula.subs(POLICY_ACTION, action).subs(POLICY_STATE, state), action, state


class PolicyAt(Notation):
    spelling, parameters = "pi", ("policy", "action", "state")
    implicit = frozenset({theta})

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_never_zero or None

    _eval_is_extended_positive = _eval_is_positive


class OfPolicy(Notation):
    """A quantity of the policy `under`, which is the last of its `args` unless it is `pi`."""

    def __new__(cls, *args: object, under: Policy | None = None) -> Any:
        if args[1:] and under is None and isinstance(last := args[-1], Policy):
            args, under = args[:-1], last
        check_policy(under)
        places = cls.completed(tuple(as_basic(arg, cls.spelling) for arg in args))
        return cls.of(*places, *([] if under in (None, pi) else [under]))

    @classmethod
    def completed(cls, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(arguments) != len(cls.parameters):
            raise NotationError(f"write {cls.spelling}({', '.join(cls.parameters)})")
        return arguments

    @property
    def under(self) -> Any:
        return self.args[-1] if isinstance(self.args[-1], Policy) else pi

    @property
    def arguments(self) -> tuple[Any, ...]:
        return tuple(self.args[:-1] if isinstance(self.args[-1], Policy) else self.args)


def check_policy(under: object) -> None:
    if under is not None and not isinstance(under, Policy):
        raise NotationError(f"under= takes a policy such as mu or Policy('ref'), not {under!r}")


class p0(Notation):
    spelling, parameters = "p0", ("state",)


class P(Notation):
    spelling, parameters = "P", ("next_state", "state", "action")


class reward(Notation):
    """The mean reward."""

    spelling, parameters = "reward", ("state", "action")


class terminal(Notation):
    """1 in a terminal state, else 0."""

    spelling, parameters = "terminal", ("state",)


class TimedValue(OfPolicy):
    """The time may be left out when the state is s[t], or when the horizon is infinite."""

    implicit = frozenset({theta, gamma, T})

    @classmethod
    def completed(cls, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(arguments) != len(cls.parameters) - 1:
            return super().completed(arguments)
        drawn = arguments[0]
        while isinstance(drawn, rollout | prompt):
            drawn = drawn.args[1]
        return *(drawn.args if isinstance(drawn, StateAt) else ()), *arguments

    @property
    def time(self) -> Any:
        return self.args[0] if len(self.arguments) == len(self.parameters) else None

    @property
    def place(self) -> tuple[Any, ...]:
        """The state, and the action if it has one."""
        return self.arguments[1 - len(self.parameters) :]


class V(TimedValue):
    spelling, parameters = "V", ("time", "state")


class Q(TimedValue):
    spelling, parameters = "Q", ("time", "state", "action")


class A(TimedValue):
    spelling, parameters = "A", ("time", "state", "action")


class Optimal(TimedValue):
    implicit = frozenset({gamma, T})

    def __new__(cls, *args: object) -> Any:
        if any(isinstance(arg, Policy) for arg in args):
            raise NotationError(f"{cls.spelling} is the value of the best policy, and takes no other")
        return super().__new__(cls, *args)


class optimal_V(Optimal):
    spelling, parameters = "optimal_V", ("time", "state")


class optimal_Q(Optimal):
    spelling, parameters = "optimal_Q", ("time", "state", "action")


class stationary(OfPolicy):
    """The long-run share of time in a state."""

    spelling, parameters = "stationary", ("state",)
    implicit = frozenset({theta})


class relative_V(OfPolicy):
    """The differential value of the average-reward setting."""

    spelling, parameters = "relative_V", ("state",)
    implicit = frozenset({theta})


class relative_Q(OfPolicy):
    spelling, parameters = "relative_Q", ("state", "action")
    implicit = frozenset({theta})


pi = Policy(Str("pi"))
mu = Policy("mu")
