"""Logarithms and exponentials.

log(4·π(u|x)/μ(u|x)) becomes 2·log 2 + log π(u|x) - log μ(u|x). The atoms are logarithms of absolute values, so no sign
need be known: log(c·d) = log |c| + log |d| wherever the left side is defined.
"""

from fractions import Fraction

from symbpg.errors import UnsupportedError
from symbpg.prover.forms.atoms import DefinedAtom, ExpAtom, IndexAtom, LogAtom, ProductAtom, at_step, is_positive
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.definitions import value_of
from symbpg.prover.forms.items import Atom, Read, Sort, Span
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, limits, of_atom, of_scalar, within
from symbpg.prover.forms.scalars import multiplied_out
from symbpg.prover.functions.naming import by_cases, factorised, name
from symbpg.prover.functions.products import product
from symbpg.prover.rewriting.roots import primes_of
from symbpg.terms.affine import Affine
from symbpg.terms.nodes import Number


def logarithm(argument: Polynomial, context: Context) -> Polynomial:
    result = []
    for cell, case in by_cases(argument, context):
        if not case:
            raise UnsupportedError("it takes the logarithm of zero")
        there = context.given(cell)
        factors = factorised(case, there)
        logs = _log_of_number(factors.coefficient)
        for base, exponent in factors.scalars.items():
            own = _log_of_number(base.value) if isinstance(base, Number) else _log([of_scalar(base)], there)
            logs += context.multiply(own, [of_scalar(exponent)])
        for atom, times in factors.factors.items():
            logs += [monomial.scaled(times) for monomial in _log_of_atom(atom, there)]
        result += within(logs, cell)
    return result


def _log(argument: Polynomial, context: Context) -> Polynomial:
    return [of_atom(LogAtom(name(argument, context)))]


def _log_of_number(value: Fraction) -> Polynomial:
    return [of_atom(LogAtom(prime)).scaled(times) for prime, times in primes_of(abs(value))]


def _log_of_atom(atom: Atom, context: Context) -> Polynomial:
    match atom:
        case ExpAtom(exponent):
            is_named = isinstance(exponent, DefinedAtom)
            return (value_of(exponent, context) if is_named else None) or [of_atom(exponent)]
        case IndexAtom(base):
            return _log([of_scalar(base)], context)
        case ProductAtom(step_factor, Span(path, low, high)):
            time = Affine.of(index := context.session.fresh("j"))
            ends = (Read(path, Sort.STATE, time), Read(path, Sort.STATE, time + 1))
            factor = at_step(step_factor, *ends, Read(path, Sort.ACTION, time), Read(path, Sort.REWARD, time))
            return [term.summed(index, time - low, high - time - 1) for term in _log_of_atom(factor, context)]
    return [of_atom(LogAtom(atom))]


def exponential(argument: Polynomial, context: Context) -> Polynomial:
    result = []
    for cell, case in by_cases([term for monomial in argument for term in multiplied_out(monomial)], context):
        factors = [UNIT.within(cell)]
        for monomial in case:
            factors = context.multiply(factors, _exp(monomial, context.given(cell)))
        result += [tidied for monomial in factors for tidied in context.tidy(monomial)]
    return result


def _exp(monomial: Monomial, context: Context) -> Polynomial:
    unit = monomial._replace(coefficient=UNIT.coefficient)
    if (over_time := _exp_of_sum(monomial, context)) is not None:
        return over_time
    atom = name([unit], context)
    # The atom is log |a|, so without a > 0 this would give exp(log(c²)/2) = c.
    if isinstance(atom, LogAtom) and is_positive(atom.argument):
        return [of_atom(atom.argument, monomial.coefficient)]
    return [of_atom(ExpAtom(atom), monomial.coefficient)]


def _exp_of_sum(monomial: Monomial, context: Context) -> Polynomial | None:
    """exp Σ = Π exp, if that is a product of steps."""
    if len(monomial.sums) != 1 or len(monomial.region) != 2:
        return None
    (index,) = monomial.sums
    match limits(monomial, index):
        case [low], [high]:
            body = _exp(monomial._replace(sums=(), region=frozenset()), context.given(monomial.region))
            return product(body, index, low, high, context)
    return None
