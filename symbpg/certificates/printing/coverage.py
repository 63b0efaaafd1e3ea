"""What the Lean definitions cannot state."""

from symbpg.terms import nodes as n
from symbpg.terms.affine import is_index


class NoCertificate(Exception):
    """The claim has no certificate. The message says why."""


_NOT_COVERED: dict[type, str] = {
    **dict.fromkeys((n.Stationary, n.RelativeValue), "it is about the long run"),
    **dict.fromkeys((n.Parameter, n.Overlap, n.Component, n.Axis, n.Entry), "it has vectors or coordinates of θ"),
    **dict.fromkeys((n.Greatest, n.GreatestOver, n.OptimalValue), "it has a maximum over a set, or optimal values"),
    n.Prompt: "it has several prompts",
    n.Asin: "it has an arcsine or the number π",
    n.Binomial: "it has a binomial coefficient",
}


def check_covered(term: n.Term) -> None:
    for part in term.walk():
        if type(part) in _NOT_COVERED:
            raise NoCertificate(_NOT_COVERED[type(part)])
        if isinstance(part, n.Policy) and part.formula is not None:
            raise NoCertificate("it has a policy given by a formula")
        if isinstance(part, n.Power) and not is_index(part.exponent):
            raise NoCertificate("it has a root, or an exponent that is not an index")
        if isinstance(part, n.Apply) and part.partials:
            raise NoCertificate("it has the derivative of an arbitrary function")
