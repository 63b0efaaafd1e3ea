"""The difference of two like expressions, written as one."""

from typing import Any

import sympy

from symbpg.notation import E, Sum, grad, rollout, stop_gradient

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
    shared_terms = set(sympy.Add.make_args(left)) & set(sympy.Add.make_args(right))
    if shared_terms:
        return merged_difference(left - sympy.Add(*shared_terms), right - sympy.Add(*shared_terms))
    shared = set(sympy.Mul.make_args(left)) & set(sympy.Mul.make_args(right)) - {1}
    if shared:
        left, right = (sympy.Mul(*(f for f in sympy.Mul.make_args(side) if f not in shared)) for side in (left, right))
        return sympy.Mul(*shared, merged_difference(left, right))
    return left - right


def with_operand(operator: Any, operand: Any) -> Any:
    position = LINEAR[type(operator)]
    return operator.func(*operator.args[:position], operand, *operator.args[position + 1 :])
