"""Several methods' weights, side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Expr

from symbpg import notation
from symbpg.analysis.axes import as_label, new_axes
from symbpg.analysis.inputs import mean_update
from symbpg.analysis.pass_rates.interpretation import NoWeight
from symbpg.analysis.pass_rates.signs import p, substituted
from symbpg.analysis.pass_rates.weights import PromptWeight, outcome_in, prompt_weight
from symbpg.errors import ModelError, SymbpgError
from symbpg.models.entries import read_integer
from symbpg.terms.lowering import where_items

PASS_RATES = np.linspace(0.005, 0.995, 199)


def plot_weights(methods: Mapping[str, Any], *, N: int, where: object = (), ax: Any = None) -> Any:
    """Draws w(p) of each method, by name, for a group of `N`, and returns the Matplotlib axes.

    A method is an update, or the `weight` of an analysis. The rewards are 0 or 1, and `where` may add conditions.
    """
    size = read_integer(N, "N", 2)
    if not isinstance(methods, Mapping) or not methods:
        raise SymbpgError('plot_weights takes updates by name, as in {"RLOO": rloo(), "MaxRL": maxrl()}')
    outcome = () if outcome_in(where) is not None else (notation.binary(notation.G(0)),)
    conditions = (*outcome, notation.Eq(notation.N, size), *where_items(where))
    weights = {name: _weight(name, method, conditions) for name, method in methods.items()}
    curves = {name: _heights(name, weight.at(N=size)) for name, weight in weights.items()}
    ax = ax or new_axes()
    lines = [ax.plot(PASS_RATES, heights)[0] for heights in curves.values()]
    labels = [as_label(name if weight else f"{name} (not proved)") for name, weight in weights.items()]
    ax.set(xlabel="pass rate p", ylabel=f"weight w(p) on ∇p, with N = {size}", xlim=(0, 1))
    ax.set_ylim(bottom=min(0, *map(np.nanmin, curves.values())))
    ax.legend(lines, labels, frameon=False)
    return ax


def _weight(name: str, method: Any, where: tuple[Any, ...]) -> PromptWeight:
    if isinstance(method, PromptWeight):
        return method
    try:
        return prompt_weight(mean_update(method, None, None, where), where)
    except NoWeight as reason:
        raise SymbpgError(f"{name!r} has no weight w(p) to plot: {reason}") from None


def _heights(name: str, weight: Expr) -> NDArray[np.float64]:
    if others := sorted(map(str, weight.free_symbols - {p})):
        raise ModelError(f"the weight of {name!r} depends on {others[0]}: write a number in its place")
    if weight.has(notation.Sum, notation.indicator, notation.binomial):
        return np.array([float(substituted(weight, {p: sympy.Rational(rate)})) for rate in PASS_RATES])
    return np.broadcast_to(sympy.lambdify(p, weight.evalf(), "numpy")(PASS_RATES), PASS_RATES.shape)
