"""The kinds of atoms, what each means, and the names that they take."""

from enum import StrEnum
from typing import Literal, NamedTuple

from symbpg.terms import nodes as n


class Sort(StrEnum):
    STATE = "state"
    ACTION = "action"
    REWARD = "reward"
    PASSAGE = "passage"
    """A run of whole steps: (action, reward, next state), any number of times."""
    GROUP = "group"
    """All the rollouts at once."""
    BATCH = "batch"
    """All the prompts' groups at once."""
    RESULT = "result"
    """Whether an episode passes, or how many of a group do."""
    DIRECTION = "direction"
    """Any vector of θ's shape."""
    AXIS = "axis"
    """The unit vector of a coordinate of θ."""


class Kind(StrEnum):
    """What an atom means. x and y are states, u is an action, r a reward, h a passage and d a direction."""

    POLICY = "policy"
    """(x, u, d, ...), named by a `PolicyName`: its probability, differentiated along each d."""
    START = "start"
    """(x)"""
    TRANSITION = "transition"
    """(x, y, u): P(y | x, u)."""
    OUTCOME = "outcome"
    """(x, y, u, r): P(y, r | x, u)."""
    KERNEL = "kernel"
    """(x, y, length, h), named by a `Label`: the product of label · P over the steps of h, which leads from x to y.
    Without h, the sum of that over all passages."""
    STATIONARY = "stationary"
    """(x), named by a `PolicyName`."""
    DEVIATION = "deviation"
    """(x, y), named by a `PolicyName`: the group inverse of I - K, where K is one step under that policy."""
    OPTIMAL = "optimal"
    """(x, time): the optimal value. With an infinite horizon the time is 0."""
    OVERLAP = "overlap"
    """(d, d): their inner product."""
    REWARD = "reward"
    """(r): the reward as a number."""
    TERMINAL = "terminal"
    """(x)"""
    SAME = "same"
    """(a, b): 1 if they are equal, else 0."""
    POSITIVE = "positive"
    ZERO = "zero"
    PRODUCT = "product"
    """(span), named by an atom that reads `STEP`: its product over the steps of the span."""
    WHOLE = "whole"
    """Named by a `WholeName`: its definition's value at these arguments."""
    EXTREMUM = "extremum"
    """(a, b, formula), named by an `ExtremumName`. The formula says the same with `POSITIVE`."""
    GREATEST = "greatest"
    """(a sum of `ELEMENT`s): the greatest of their arguments."""
    ELEMENT = "element"
    """(a): a function with rationally independent values, so that a sum of them fixes each a."""
    ASIN = "asin"
    LOG = "log"
    """(a): log |a|."""
    EXP = "exp"
    POWER = "power"
    """(base, exponent)"""
    PRIME = "prime"
    """(), named by a prime: that number, under a root."""
    BINOMIAL = "binomial"
    """(top, bottom): two index expressions with 0 <= bottom <= top in the monomial's region."""
    FACTORIAL = "factorial"
    """(index expression that is not negative in the region). Comparison takes it for a scalar."""
    PASSED = "passed"
    """(result): the value, 0 or 1, of the claim's binary reward on an episode."""
    COUNT = "count"
    """(result, k): 1 if just k of the group's rollouts pass, else 0."""
    PASS_RATE = "pass rate"
    """(x), named by a `PolicyName`: the chance to pass from the start x. Without x, from a random start."""
    FAILURE_RATE = "failure rate"
    """1 less that."""
    NUMBER = "number"
    """(index expression)"""
    FUNCTION = "function"
    """(arguments, d, ...), named by a `FunctionName`. It is linear in each d."""
    MEAN = "mean"
    """(whole, x), named by a `PolicyName`: a mean that the prover cannot open, from the start x if there is one."""
    TEST = "test"
    """(history): an arbitrary bounded function of the episode."""
    HISTORY = "history"
    """Only as an argument: its own arguments, joined."""
    ENTRY = "entry"
    """(x, u), only as a direction: the unit vector of θ[x, u]."""


class Guard(StrEnum):
    """What is known of an atom that has a negative exponent. It does not change the atom's value."""

    NONZERO = ""
    """It is nonzero wherever the monomial's region holds."""
    DOMINATED = "dominated"
    """It is the probability of what is given. Where it is 0, so are both the numerator and the outer weight."""
    SEALED = "sealed"
    """It may be 0 where the rest of the monomial is 0, so it is never cancelled."""


class PolicyName(NamedTuple):
    """Policies that a claim says are equal share one."""

    name: str
    is_positive: bool = True
    """Whether it is known to give no action probability 0."""


class FunctionName(NamedTuple):
    name: str
    signature: tuple[n.Sort, ...] = ()
    partials: tuple[int, ...] = ()
    is_vector: bool = False
    """Then its first direction picks a component, and only the others differentiate it."""


class WholeName(NamedTuple):
    number: int
    """Of its `Definition`."""
    least_sign: int
    """1 if it is always positive, 0 if it is never negative, and otherwise -1."""


class ExtremumName(NamedTuple):
    kind: Literal["min", "max"]
    is_share: bool
    """Whether it lies in [0, 1]."""


LINKS = frozenset({Kind.TRANSITION, Kind.OUTCOME, Kind.KERNEL})
"""They lead from their first argument to their second."""
WEIGHTS = LINKS | {Kind.START, Kind.STATIONARY}
INDICATORS = frozenset({Kind.TERMINAL, Kind.SAME, Kind.POSITIVE, Kind.ZERO, Kind.PASSED, Kind.COUNT})
RATES = frozenset({Kind.PASS_RATE, Kind.FAILURE_RATE})
