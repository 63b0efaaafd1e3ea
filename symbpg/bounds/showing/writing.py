"""A canonical term as a person would write it: with plain variables, and with G, J, Var and d folded up again.

E[Σ_{#1=0}^{T-1} γ^#1·r[#1]] is written J.
"""

from dataclasses import replace
from typing import Any

import sympy

from symbpg import notation as written
from symbpg.bounds.algebra import canonical
from symbpg.notation import tables
from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.raising import as_written
from symbpg.terms.statement import Scope
from symbpg.terms.substitution import substitute

_LETTERS = {n.Index: "tkjnl", n.StateVariable: "xyz", n.ActionVariable: "uvw", n.Axis: "e"}
# A name that no function of a user's can have.
_VISITATION = "visitation‴"


def write(term: n.Term, scope: Scope, *beside: n.Term) -> Any:
    """Variables that a proof opened get the same plain names as they do in `beside`, when that is written likewise."""
    taken = {symbol.name for symbol in scope.symbols}
    names: dict[n.Term, n.Term] = {}
    opened = {variable for part in (term, *beside) for variable in part.free_variables if "‴" in variable.name}
    for variable in sorted(opened, key=lambda each: each.name[::-1]):
        names[variable] = plain = _plain(variable, taken, n.Add((term, *beside)))
        taken.add(plain.name)
    policies: list[n.Policy] = []
    term = _with_visitations(canonical(term), policies)
    expression = as_written(_renamed(substitute(term, names), taken), scope)
    under = [as_written(policy, scope) for policy in policies]
    return expression.replace(lambda part: True, lambda part: _folded(part, under, scope))


def _plain(variable: n.Variable, taken: set[str], reader: n.Term) -> n.Variable:
    is_rollout = any(isinstance(part, n.Rollout) and part.index == variable for part in reader.walk())
    letters = "i" * is_rollout + _LETTERS[type(variable)]
    names = (letter + "'" * primes for primes in range(len(taken) + 1) for letter in letters)
    return type(variable)(next(name for name in names if name not in taken))


def _renamed(term: n.Term, taken: set[str]) -> n.Term:
    if isinstance(term, n.Policy) or not term.children:
        return term
    if not isinstance(term, n.Binder):
        return term.map(lambda child: _renamed(child, taken))
    plain = _plain(term.variable, taken, term)
    body = _renamed(substitute(term.body, {term.variable: plain}), {*taken, plain.name})
    return replace(term, variable=plain, body=body)  # type: ignore[type-var]


def _with_visitations(term: n.Term, policies: list[n.Policy]) -> n.Term:
    """With a function standing for each, as there is no node for one."""
    if (
        isinstance(term, n.Sum)
        and term.low == n.ZERO
        and term.high in (n.Infinity(), canonical(build.shift(n.HORIZON, -1)))
    ):
        for chance in (part for part in term.body.children if isinstance(part, n.Expect) and not part.is_random):
            states = [side for side in chance.body.children if side != n.State(term.variable)]
            rate = build.mul(build.subtract(n.ONE, n.GAMMA), n.Power(n.GAMMA, term.variable))
            if len(states) == 1 and not states[0].is_random and term.variable not in states[0].free_variables:
                visit = n.Expect(n.Indicator(n.State(term.variable), "==", states[0]), n.Draw(chance.policy))
                if states[0].sort is n.Sort.STATE and term.body == canonical(build.mul(rate, visit)):
                    policies.append(chance.policy)
                    return n.Apply(_VISITATION, (states[0], build.number(policies.index(chance.policy))))
    is_leaf = isinstance(term, n.Policy | n.Grad) or not term.children
    return term if is_leaf else term.map(lambda child: _with_visitations(child, policies))


def _folded(part: Any, policies: list[Any], scope: Scope) -> Any:
    if getattr(part.func, "__name__", "") == _VISITATION:
        return written.visitation(part.args[0], under=policies[part.args[1]])
    if isinstance(part, written.Sum) and part.limits[1:] in ((written.T - 1,), (sympy.oo,)):
        index, start = part.variable, part.limits[0]
        if part.body == written.gamma ** (index - start) * written.r[index]:
            return written.G(start)
    if isinstance(part, written.E):
        return _folded_mean(part)
    if isinstance(part, tables.TimedValue) and scope.infinite and part.time == 0:
        return part.func(*part.args[1:])
    if (
        part.is_Pow
        and part.exp == sympy.S.Half
        and isinstance(part.base, written.dot)
        and len(set(part.base.args)) == 1
    ):
        return written.norm(part.base.args[0])
    return _with_advantages(part) if part.is_Add else part


def _folded_mean(mean: Any) -> Any:
    if mean == written.E(written.G(0)):
        return written.J
    base, exponent = mean.operands[0].as_base_exp()
    for sign in (1, -1) if exponent == 2 and base.is_Add else ():
        for centre in (term for term in (sign * base).args if isinstance(-term, written.E) or term == -written.J):
            subject = sign * base - centre
            if -centre == _folded_mean(written.E(subject, *mean.args[1:])):
                return written.Var(subject, *mean.args[1:])
    return mean


def _with_advantages(total: Any) -> Any:
    for q in (q for term in total.args for q in sympy.Mul.make_args(term) if isinstance(q, written.Q)):
        v = written.V(*q.arguments[:-1], under=q.under)
        weights = [term / q for term in total.args if q in sympy.Mul.make_args(term)]
        if -weights[0] * v in total.args:
            return total - weights[0] * q + weights[0] * v + weights[0] * written.A(*q.args)
    return total
