"""The table of a policy that is given by a formula."""

from __future__ import annotations

from functools import lru_cache

from symbpg.exact.interpreting.frame import Frame, Table
from symbpg.exact.interpreting.interpreter import compile_term
from symbpg.exact.scalars import Scalar, operations
from symbpg.exact.scalars.formulas import is_number
from symbpg.exact.scalars.signs import sign
from symbpg.exact.world import Axes
from symbpg.terms import nodes as n
from symbpg.terms.policies import probability
from symbpg.terms.properties import is_never_zero

# Far above what perturbing does to a row, and below what `evaluate` promises.
_SLACK_IN_FLOATS = 1e-9


class NoDistributionError(operations.UsuallyUndefinedError):
    pass


def axis_variables(count: int, owner: str) -> list[n.Axis]:
    """Variables to differentiate along, whose values may then be any axes, or `ALONG`."""
    return [n.Axis(f"@{owner}{place}") for place in range(count)]


@lru_cache(maxsize=4096)
def derivative_order(term: n.Term) -> int:
    """Of the highest derivative in θ that it reads, through the formulas of its policies too."""
    below = max(map(derivative_order, term.children), default=0)
    if isinstance(term, n.FunctionValue):
        return max(len(term.directions), below)
    return below + (len(term.directions) if isinstance(term, n.Smooth) else isinstance(term, n.Grad))


def formula_table(frame: Frame, policy: n.Policy, axes: Axes) -> Table:
    """Raises NoDistributionError unless it is a distribution in every state, and stays one as θ moves."""
    variables, state, action = axis_variables(len(axes), "policy"), n.POLICY_STATE.name, n.POLICY_ACTION.name
    read = compile_term(probability(policy, variables, frame.world.horizon is None))
    shares = frame.table(policy) if axes else None
    uniform = [frame.zero if axes else frame.one / len(frame.actions)] * len(frame.actions)
    frame.budget.spend(len(frame.states) * len(frame.actions))
    table = []
    with frame.keeping([state, action, *(variable.name for variable in variables)]):
        frame.variables.update(zip((variable.name for variable in variables), axes, strict=True))
        for x in frame.states:
            frame.variables[state] = x
            row = uniform if x in frame.world.terminal else [read(frame) for frame.variables[action] in frame.actions]
            if shares is None:
                row = _distribution(frame, row, f"the policy {policy.name} is no distribution in state {x}")
            elif not _stays_a_distribution(frame, shares[x], row, len(axes)):
                raise NoDistributionError(f"the policy {policy.name} stops being a distribution as θ moves")
            table.append(row)
    if not axes and not is_never_zero(policy):
        symbolic = [p for row in table for p in row if not is_number(p)]
        frame.assumed_nonzero += symbolic
        frame.assumed_nonnegative += symbolic
    return table


def _distribution(frame: Frame, row: list[Scalar], complaint: str) -> list[Scalar]:
    if not _sums_to(frame, row, frame.one):
        raise NoDistributionError(f"{complaint}: its probabilities do not sum to 1")
    if any(p < -_SLACK_IN_FLOATS if isinstance(p, float) else sign(p) == -1 for p in row):
        raise NoDistributionError(f"{complaint}: it gives an action a negative probability")
    return [frame.zero if operations.is_zero(p) else p for p in row]


def _stays_a_distribution(frame: Frame, shares: list[Scalar] | Table, slopes: list[Scalar], order: int) -> bool:
    """A probability 0 with a slope is negative on one side, and no episode shows that slope's part in a gradient."""
    stuck = (slope for share, slope in zip(shares, slopes, strict=True) if order == 1 and not share)
    return _sums_to(frame, slopes, frame.zero) and not any(stuck)


def _sums_to(frame: Frame, row: list[Scalar], total: Scalar) -> bool:
    # The 1 gives floats a size to be compared with, where the row is all rounding error.
    rest = total + frame.one - operations.total(row[1:], frame.zero)
    return operations.agree(row[0] + frame.one, rest, _SLACK_IN_FLOATS)
