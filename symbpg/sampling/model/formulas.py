"""SymPy expressions in the policy's parameters, and their derivatives along directions, as floats."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy

from symbpg.errors import ModelError
from symbpg.sampling.arrays import LARGEST_TABLE, Array, reserve


def as_float(entry: sympy.Expr) -> float:
    if entry.is_Rational:
        return int(entry.p) / int(entry.q)
    if entry.free_symbols:
        raise unbound(min(map(str, entry.free_symbols)))
    return float(entry)


def unbound(name: str) -> ModelError:
    return ModelError(f"sampling needs a value for {name}: give one with model.bind({name}=...)")


class Formulas:
    """Affine expressions, by far the most common, become one sparse matrix. The rest are compiled."""

    def __init__(self, expressions: Sequence[sympy.Expr], positions: Mapping[sympy.Symbol, int]) -> None:
        self.positions = positions
        self.offsets = np.zeros(len(expressions))
        self.curved: dict[int, sympy.Expr] = {}
        self.compiled: dict[int, Callable[..., Any]] = {}
        linear = []
        for row, expression in enumerate(expressions):
            if others := [str(symbol) for symbol in expression.free_symbols if symbol not in positions]:
                raise unbound(min(others))
            terms = {expression: sympy.S.One} if expression.is_Atom else expression.as_coefficients_dict()
            if not all(part.is_Symbol or part.is_number for part in terms):
                self.curved[row] = expression
                continue
            for part, coefficient in terms.items():
                if part.is_Symbol:
                    linear.append((row, positions[part], as_float(coefficient)))
                else:
                    self.offsets[row] += as_float(coefficient) * as_float(part)
        rows, columns, self.slopes = np.array(linear).reshape(-1, 3).T
        self.rows, self.columns = rows.astype(np.intp), columns.astype(np.intp)
        self.read = sorted({symbol for e in self.curved.values() for symbol in e.free_symbols}, key=str)

    def values(self, theta: Array) -> Array:
        """[1, expressions, members], for `theta` [parameters, members]."""
        values = self.offsets[:, None] + self._linear(theta)
        return self._with_curved(values[None], 0, theta, np.zeros((1, len(theta))))

    def derivatives(self, order: int, theta: Array, directions: Array) -> Array:
        """[directions, expressions, members], for `directions` [directions, parameters]."""
        reserve(len(directions) * max(len(self.offsets) * theta.shape[1], len(self.rows)), LARGEST_TABLE)
        derivatives = np.zeros((len(directions), len(self.offsets), theta.shape[1]))
        if order == 1:
            derivatives += self._linear(directions.T).T[:, :, None]
        return self._with_curved(derivatives, order, theta, directions)

    def _linear(self, vectors: Array) -> Array:
        images = np.zeros((len(self.offsets), vectors.shape[1]))
        np.add.at(images, self.rows, self.slopes[:, None] * vectors[self.columns])
        return images

    def _with_curved(self, table: Array, order: int, theta: Array, directions: Array) -> Array:
        if self.curved:
            read = [self.positions[symbol] for symbol in self.read]
            values = self._compile(order)(*theta[read], *directions.T[read, :, None])
            for row, value in zip(self.curved, values, strict=True):
                table[:, row] = value
        return table

    def _compile(self, order: int) -> Callable[..., Any]:
        if order not in self.compiled:
            point = {symbol: sympy.Dummy(real=True) for symbol in self.read}
            along = {symbol: sympy.Dummy(real=True) for symbol in point.values()}
            expressions = [expression.xreplace(point) for expression in self.curved.values()]
            for _ in range(order):
                expressions = [
                    sympy.Add(*(e.diff(symbol) * step for symbol, step in along.items() if e.has(symbol)))
                    for e in expressions
                ]
            self.compiled[order] = sympy.lambdify([*along, *along.values()], expressions, "numpy", cse=True)
        return self.compiled[order]
