"""The names of a claim's policies, and the formulas that are known for them.

Given Eq(pi, softmax(h)), both get the name of π, and the formula is kept to be written out if the rules need it.
"""

from collections.abc import Iterable

from symbpg.errors import UnsupportedError
from symbpg.prover.forms.atoms import PolicyName
from symbpg.prover.forms.constants import Constants
from symbpg.terms import nodes as n
from symbpg.terms.hypotheses import equal_policies
from symbpg.terms.properties import depends_on_theta, is_positive
from symbpg.terms.statement import Hypothesis
from symbpg.terms.substitution import substitute


class Policies:
    """Equal policies share a name.

    If they are equal at the present θ only, their derivatives do not. Otherwise μ = π would give ∇π = ∇μ = 0.
    """

    def __init__(self, hypotheses: Iterable[Hypothesis], constants: Constants) -> None:
        self._constants = constants
        self._names: dict[n.Policy, PolicyName] = {}
        self._equal: dict[n.Policy, tuple[n.Policy, bool]] = {}
        """For a policy, the one whose name it takes, and whether its derivatives do."""
        self.formulas: dict[PolicyName, n.Policy] = {}
        """What each is, in a state that is not terminal."""
        self.differentiable: dict[PolicyName, n.Policy] = {}
        """The formulas that hold for every θ, and so give the policy's derivatives too."""
        self.absorbed = {hypothesis for hypothesis in hypotheses if self._assume(hypothesis)}
        """The hypotheses that say no more than this does."""

    def name(self, policy: n.Policy, *, of_derivative: bool = False) -> PolicyName:
        if policy in self._equal and (self._equal[policy][1] or not of_derivative):
            return self.name(self._equal[policy][0], of_derivative=of_derivative)
        if of_derivative and policy.formula is not None and not is_smooth(policy.formula):
            raise UnsupportedError(f"the formula of {policy.name} may have no derivative, or hides a part of it")
        if policy not in self._names:
            self._names[policy] = self._new_name(policy)
        return self._names[policy]

    def _new_name(self, policy: n.Policy) -> PolicyName:
        if policy.formula is None:
            return PolicyName(policy.name)
        name = PolicyName(f"{policy.name}#{len(self._names)}", self._constants.least_sign(policy.formula) > 0)
        self.formulas[name] = self.differentiable[name] = policy
        return name

    def _assume(self, hypothesis: Hypothesis) -> bool:
        pair = equal_policies(hypothesis)
        if (pair_or_formula := pair or _defined_by_entries(hypothesis)) is None:
            return False
        (one, other), known = pair_or_formula, (*self._equal, *(kept for kept, _ in self._equal.values()))
        if one.formula is not None or one == other or one in self._equal or other in known or _reads(other, one):
            return False
        if (name := self.name(one)) in self.formulas:
            return False
        is_lasting = hypothesis.every_theta and one == n.PI and other.formula is not None and is_smooth(other.formula)
        self._equal[other] = one, is_lasting
        if other.formula is not None:
            self.formulas[name] = other
            self.differentiable |= {name: other} if is_lasting else {}
        return pair is not None and (is_lasting or not hypothesis.every_theta)


def _defined_by_entries(hypothesis: Hypothesis) -> tuple[n.Policy, n.Policy] | None:
    """The policy and its formula, if it says that π(u|x) = formula for all u and x."""
    condition = hypothesis.condition
    for entry, value in (condition.children, condition.children[::-1]):
        if isinstance(entry, n.PolicyProbability) and not entry.directions and condition.comparison == "==":
            is_general = set(entry.places) == set(hypothesis.variables) and entry.policy.free_variables == frozenset()
            is_formula = not (isinstance(value, n.FunctionValue) or value.is_random or n.DIRECTION in value.walk())
            if is_general and is_formula and not hypothesis.region:
                formula = substitute(value, {entry.action: n.POLICY_ACTION, entry.state: n.POLICY_STATE})
                return entry.policy, n.Policy(entry.policy.name, formula)
    return None


def _reads(formula: n.Policy, policy: n.Policy) -> bool:
    return any(isinstance(part, n.PolicyProbability) and part.policy == policy for part in formula.walk())


def is_smooth(term: n.Term) -> bool:
    """Whether, if it is defined for every θ, `grad` gives its true derivative for every θ.

    (g³)^(1/3) = g for g >= 0 has a derivative at g = 0 that the rule for powers does not give.
    """
    return not any(map(_is_rough, term.walk()))


def _is_rough(term: n.Term) -> bool:
    match term:
        case n.Policy():
            return term.frozen
        case n.Power(base, exponent):
            is_whole = isinstance(exponent, n.Number) and exponent.value.denominator == 1
            return not is_whole and not is_positive(base) and depends_on_theta(base)
        case n.StopGradient() | n.Indicator() | n.Binomial() | n.Asin() | n.Draw():
            return any(map(depends_on_theta, term.children[isinstance(term, n.Draw) :]))
    return isinstance(term, n.Extremum | n.Greatest | n.GreatestOver | n.Branch) and depends_on_theta(term)
