"""The closed form of J in symbpg and in Storm: `python benchmarks/closed_forms.py`.

Models are dense, with γ = 9/10 and a symbol for each free action probability. Storm's settings and caches are global,
so each of its runs has a new process. Only its model checking is timed, not its parsing and building; symbpg's time is
all of `evaluate`. The two closed forms are compared exactly at a rational point.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from pathlib import Path

import sympy
from timing import Timed, best_of, report

from symbpg import evaluate
from symbpg.models import random_mdp
from symbpg.notation import J, oo

RUNS = 3
CASES = ((6, 2, 12), (4, 3, 10), (6, 3, oo), (8, 2, oo))
DEDICATED_ELIMINATION = ["--eqsolver", "elimination", "--elimination:use-dedicated-mc"]


def prism_program(model):
    """The chain under the policy. It stops with probability 1 - γ at each step, and counts the steps of a horizon."""
    states, policy = model.state_count, model.policy.entries
    running, tick = ("true", "") if model.is_infinite else (f"t < {model.horizon}", " & (t' = t + 1)")
    commands, rewards = [], []
    for x in range(states):
        law = [(policy[x][u] * p, y, r) for u, outcomes in enumerate(model.outcomes[x]) for p, y, r in outcomes]
        chances = [sympy.expand(model.gamma * sum(p for p, y, _ in law if y == target)) for target in range(states)]
        moves = " + ".join(f"({chance}) : (s' = {y}){tick}" for y, chance in enumerate(chances))
        commands.append(f"[] s = {x} & {running} -> {moves} + {1 - model.gamma} : (s' = {states});")
        rewards.append(f"s = {x} & {running} : {sympy.expand(sum(p * r for p, _, r in law))};")
    clock = [] if model.is_infinite else [f"t : [0..{model.horizon}] init 0;"]
    return "\n".join(
        [
            "dtmc",
            *(f"const double {parameter};" for parameter in model.parameters),
            *("module episode", f"s : [0..{states}] init 0;", *clock, *commands, "endmodule"),
            *("rewards", *rewards, "endrewards"),
            f'label "over" = s = {states} | !({running});',
        ]
    )


def run_storm(text, settings, point):
    import stormpy

    stormpy.set_settings(settings)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.prism")).write_text(text)
        program = stormpy.parse_prism_program(str(path))
    (query,) = stormpy.parse_properties_for_prism_program('R=? [F "over"]', program)
    chain = stormpy.build_parametric_model(program, [query])
    seconds, result = best_of(1, lambda: stormpy.model_checking(chain, query, only_initial_states=True))
    function = result.at(chain.initial_states[0])
    values = {symbol: stormpy.RationalRF(str(point[symbol.name])) for symbol in function.gather_variables()}
    return Timed(seconds, Fraction(str(function.evaluate(values))))


def compare(states, actions, horizon):
    model = random_mdp(states, actions, horizon=horizon, gamma=Fraction(9, 10))
    point = {parameter.name: Fraction(1, 3 + place) for place, parameter in enumerate(model.parameters)}
    ours = best_of(RUNS, lambda: evaluate(J, on=model))
    job = prism_program(model), DEDICATED_ELIMINATION if model.is_infinite else [], point
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        peer = min(pool.submit(run_storm, *job).result() for _ in range(RUNS))
    closed_form = sympy.sympify(ours.result)
    assert closed_form.xreplace({p: sympy.Rational(point[p.name]) for p in model.parameters}) == peer.result
    report(f"closed form of J, {states, actions, horizon}", ours, "Storm", peer)


if __name__ == "__main__":
    for sizes in CASES:
        compare(*sizes)
