"""The difference of two like expressions, written as one.

E[Σ_t ψ_t·G_t] - E[Σ_t ψ_t·Q_t] becomes E[Σ_t ψ_t·(G_t - Q_t)]. This is a guess at a short form, and is proved
afterwards.
"""

from typing import Any

import sympy

from symbpg.notation import E, Sum, grad, rollout, stop_gradient
from symbpg.proofs.expressions.shapes import at, times

# For each linear operator, which of its arguments it is linear in.
LINEAR = {E: 0, Sum: 0, grad: 0, stop_gradient: 0, rollout: 1}


def merged_difference(left: Any, right: Any) -> Any:
    """`left - right`, with the sums, expectations and factors that they share taken outside."""
    if left == right:
        return sympy.S.Zero
    position = LINEAR.get(type(left))
    if position is not None and type(left) is type(right):
        inside = left.args[position]
        if with_operand(right, inside) == left:
            return with_operand(left, merged_difference(inside, right.args[position]))
    if (end := _end_term(left, right)) is not None:
        return end
    shared_terms = set(sympy.Add.make_args(left)) & set(sympy.Add.make_args(right))
    if shared_terms:
        return merged_difference(left - sympy.Add(*shared_terms), right - sympy.Add(*shared_terms))
    shared = set(sympy.Mul.make_args(left)) & set(sympy.Mul.make_args(right)) - {1}
    if shared:
        left, right = (sympy.Mul(*(f for f in sympy.Mul.make_args(side) if f not in shared)) for side in (left, right))
        return times(*shared, merged_difference(left, right))
    return left - right


def _end_term(left: Any, right: Any) -> Any | None:
    """The difference of two sums of which one has one term more."""
    if not (isinstance(left, Sum) and isinstance(right, Sum) and len(left.limits) == len(right.limits) == 2):
        return None
    for sign, longer, shorter in ((1, left, right), (-1, right, left)):
        low, high = longer.limits
        for end, rest in ((low, (low + 1, high)), (high, (low, high - 1))):
            if shorter.limits == rest and at(shorter.body, shorter.variable, longer.variable) == longer.body:
                return sign * at(longer.body, longer.variable, end)
    return None


def with_operand(operator: Any, operand: Any) -> Any:
    position = LINEAR[type(operator)]
    return operator.func(*operator.args[:position], operand, *operator.args[position + 1 :])
