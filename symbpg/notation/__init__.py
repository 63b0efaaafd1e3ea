"""The language of claims: `from symbpg.notation import *`. Every item is a SymPy expression or builds one."""

from sympy import Abs, Function, Max, Min, Rational, Symbol, asin, exp, log, oo, sqrt, symbols, tanh

from symbpg.notation import printing as printing
from symbpg.notation.episode import a, done, history, prompt, r, reward_indexing, rollout, s, steps, tau
from symbpg.notation.functions import binomial, derivative
from symbpg.notation.hypotheses import Always, ForAll, binary
from symbpg.notation.operators import (
    Cov,
    E,
    Maximum,
    Minimum,
    Pr,
    Product,
    Sum,
    Var,
    clip,
    grad,
    indicator,
    stop_gradient,
)
from symbpg.notation.relations import Eq, Ne
from symbpg.notation.restrictions import Restriction
from symbpg.notation.shorthands import G, J, average_reward, length, named, norm, score, sigmoid, softmax, visitation
from symbpg.notation.tables import (
    A,
    P,
    Policy,
    Q,
    V,
    mu,
    optimal_Q,
    optimal_V,
    p0,
    pi,
    relative_Q,
    relative_V,
    reward,
    stationary,
    terminal,
)
from symbpg.notation.variables import (
    Actions,
    M,
    N,
    States,
    T,
    action_variables,
    gamma,
    i,
    indices,
    j,
    k,
    lam,
    m,
    prompt_indices,
    rollout_indices,
    state_variables,
    t,
    theta,
    u,
    x,
    y,
)
from symbpg.notation.vectors import Vector, VectorFunction, dot

# fmt: off
__all__ = [  # noqa: RUF022
    "T", "N", "M", "t", "k", "j", "i", "m", "x", "y", "u", "gamma", "lam", "theta", "States", "Actions",
    "indices", "rollout_indices", "prompt_indices", "state_variables", "action_variables",
    "s", "a", "r", "reward_indexing", "history", "tau", "done", "length", "steps", "rollout", "prompt",
    "pi", "mu", "Policy", "softmax", "p0", "P", "reward", "terminal", "V", "Q", "A", "G", "J", "score",
    "optimal_V", "optimal_Q", "visitation", "stationary", "average_reward", "relative_V", "relative_Q",
    "Sum", "Product", "Maximum", "Minimum", "E", "Var", "Cov", "Pr", "indicator", "grad", "stop_gradient",
    "Vector", "VectorFunction", "dot", "norm", "named",
    "Eq", "Ne", "ForAll", "Always", "binary", "Restriction",
    "Function", "derivative", "Symbol", "symbols", "Rational", "oo",
    "log", "exp", "sqrt", "Abs", "Min", "Max", "clip", "tanh", "asin", "sigmoid", "binomial",
]
# fmt: on
