"""How a tiny MDP is written down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from symbpg.auditing.worlds.arrays import arbitrary
from symbpg.auditing.worlds.quadrature import QuadratureRule

Outcome = tuple[float, int, float]
"""A probability, the next state and the reward."""
Rows = Sequence[Sequence[float]]

# The terminal states come last.
END, OTHER_END = -1, -2
# Past a limit or a window of 64 steps, whichever end it counts.
LONG = 66


@dataclass(frozen=True, eq=False)
class Sketch:
    """A model in which every episode terminates within the horizon. Its terminal states are not listed."""

    name: str
    horizon: int
    outcomes: Sequence[Sequence[Sequence[Outcome]]]
    parameters: Rows
    """Those of the policy, by state: its logits, or its means and standard deviations."""
    cuts: Mapping[tuple[int, int], int]
    """With truncation, the first outcome of (state, action) leads to this state, not to a terminal one."""
    start: Mapping[int, float] = field(default_factory=lambda: {0: 1})
    waits: Sequence[int] = ()
    """States whose actions are alike, and whose policies are the same and do not learn. One action stands for all."""
    tools: Sequence[int] = ()
    """States in which the environment writes the action."""
    illegal: Sequence[tuple[int, int]] = ()
    others: Mapping[str, Rows] = field(default_factory=dict)
    """The parameters of mu and ref, if they matter."""
    critic_scale: float = 1
    rule: QuadratureRule | None = None
    looseness: float = 1
    """The factor by which a coarse rule widens the tolerance."""
    is_extreme: bool = False
    """Whether it is there for a threshold. Such a model is tried last, and code may overflow on it."""
    is_vital: bool = False
    """Whether an option means little without it. Such a model may cost more calls."""


def sure(reward: float, state: int = END) -> list[Outcome]:
    return [(1, state, reward)]


def arms(*rewards: float) -> list[list[list[Outcome]]]:
    return [[sure(reward) for reward in rewards]]


def waiting(states: range, actions: int, then: int) -> list[list[list[Outcome]]]:
    """Each of the states leads to the next, and the last to `then`."""
    steps = zip(arbitrary((len(states),), 5).tolist(), [*states[1:], then], strict=True)
    return [[sure(paid, following)] * actions for paid, following in steps]
