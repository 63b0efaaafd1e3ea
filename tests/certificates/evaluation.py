"""Evaluates a printed statement in Lean and its terms in the enumerator, at every point of one small world."""

import json
import os
import subprocess
import zlib
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod
from pathlib import Path
from typing import NamedTuple

from flint import fmpq

from symbpg.certificates.printing.statements import printed
from symbpg.certificates.project.modules import fixed_files
from symbpg.errors import UndefinedError
from symbpg.terms import nodes as n
from tests.oracle.enumerator import Enumerator, faults
from tests.oracle.worlds import random_world

SLOPE = (1, 2, -3, 5)
"""The derivatives in θ of the coefficient through which a function reads θ."""
WEIGHTS = (3, -2, 5, 7, -4, 11)
ORDERS = range(4)


class Sides(NamedTuple):
    sign: str
    left: Fraction
    right: Fraction


@dataclass(frozen=True)
class Polynomials:
    """Each function is L² + slope(θ) L, where L is a sum of its arguments with unequal weights."""

    def __call__(self, point):
        weights = weights_of(point.signature)
        total = offset(point.name, point.signature) + sum(
            weight * code(argument) for weight, argument in zip(weights.values(), point.arguments, strict=True)
        )
        slope = SLOPE[len(point.axes)] if n.Sort.THETA in point.signature else 0
        square = (total * total, 2 * total, 2, 0)[min(len(point.partials), 3)] * (not point.axes)
        linear = (total, 1, 0)[min(len(point.partials), 2)]
        return fmpq(1) * prod(weights[place] for place in point.partials) * (square + slope * linear)


def weights_of(signature):
    return {place: WEIGHTS[place] for place, sort in enumerate(signature) if sort is not n.Sort.THETA}


def offset(name, signature):
    return zlib.crc32(f"{name} {signature}".encode()) % 7 + 1


def code(argument):
    if not isinstance(argument, tuple) or len(argument) == 1:
        return argument[0] if isinstance(argument, tuple) else argument
    return sum(2**power * (entry + 1) for power, entry in enumerate(reversed(argument)))


def small_world(
    rng, horizon, *, states=2, actions=2, outcomes=3, most_outcomes=2, ends=False, group_size=2, **constants
):
    """Lean sums over every outcome at every step, so all states and actions share a few. The last state may end."""
    world = random_world(rng, horizon=horizon, states=states, actions=actions, group_size=group_size)
    terminal = frozenset([states - 1] * ends)
    pool = [(state % states, fmpq(reward)) for state, reward in enumerate(rng.sample([-2, -1, 1, 2, 3], outcomes))]
    pool = [(y, fmpq(0) if y in terminal and number < states else r) for number, (y, r) in enumerate(pool)]

    def row(state):
        chosen = [pool[state]] if state in terminal else rng.sample(pool, min(rng.choice([1, 2, 2]), most_outcomes))
        return [(p, *outcome) for p, outcome in zip(distribution(len(chosen)), chosen, strict=True)]

    def distribution(size):
        weights = [rng.randint(1, 5) for _ in range(size)]
        return [fmpq(weight, sum(weights)) for weight in weights]

    def policy_row(state, order):
        if state in terminal:
            return [fmpq(order == 0) / actions] * actions
        slopes = [fmpq(rng.choice([-3, -1, 1, 2, 5]), 2) for _ in range(actions - 1)]
        return [*slopes, -sum(slopes, fmpq(0))] if order else distribution(actions)

    usual = {"gamma": fmpq(2, 3), "lam": fmpq(3, 4), "c": fmpq(5, 2), "K": fmpq(2)}
    return replace(
        world,
        outcomes=[[row(state) for _ in range(actions)] for state in range(states)],
        start=distribution(states - ends) + [fmpq(0)] * ends,
        terminal=terminal,
        policies={key: [policy_row(state, len(key[1])) for state in range(states)] for key in world.policies},
        constants=usual | {name: fmpq(value) for name, value in constants.items()},
        function=Polynomials(),
    )


def pool_of(world):
    return sorted({(y, r) for rows in world.outcomes for row in rows for _, y, r in row})


def table(entries):
    """Nested lists, as a function of `Fin`s."""
    if not isinstance(entries, list | tuple):
        return str(entries).lower() if isinstance(entries, bool) else f"({entries})"
    tests = "".join(f"if i.val = {place} then {table(entry)} else " for place, entry in enumerate(entries[:-1]))
    return f"(fun i => {tests}{table(entries[-1])})"


def tables_of(world):
    """The fields of a `Model`, in rationals."""
    pool, states = pool_of(world), range(len(world.outcomes))
    chances = [
        [[sum(p for p, *its in row if (*its,) == one) for one in pool] for row in rows] for rows in world.outcomes
    ]
    return {
        "lastState": len(states) - 1,
        "lastAction": len(world.outcomes[0]) - 1,
        "lastOutcome": len(pool) - 1,
        "T": world.horizon,
        "γ": table(world.constants["gamma"]),
        "start": table(world.start),
        "p": table(chances),
        "reward": table([reward for _, reward in pool]),
        "next": table([state for state, _ in pool]),
        "terminal": table([state in world.terminal for state in states]),
    }


def derivatives_of(world, name):
    """`[order][state][action]`"""
    return [world.policies[name, (0,) * order] for order in (ORDERS if name == "pi" else [0])]


def _model(world):
    fields = ", ".join(f"{name} := {value}" for name, value in tables_of(world).items())
    yield f"def M : Model Jet := by refine' {{ {fields}, .. }} <;> sorry"
    for name in ("pi", "mu", "ref"):
        rows = zip(*derivatives_of(world, name), strict=True)
        jets = [[f"Jet.ofDerivatives [{', '.join(map(str, ds))}]" for ds in zip(*row, strict=True)] for row in rows]
        yield f"def World.{name} : Policy M := by refine' {{ pr := flip {table(jets)}, .. }} <;> sorry"


def _value(declaration, world):
    """What the world makes of a variable, or None if it takes every value."""
    match declaration.stands_for:
        case n.Policy(frozen=True):
            return "by refine' { pr := fun u x => sg (World.pi u x), .. } <;> sorry"
        case n.Policy(name):
            return f"World.{name}"
        case n.Index("N"):
            return str(world.group_size)
        case n.Constant(name) | n.Index(name) if name in world.constants:
            return str(world.constants[name])
        case n.Apply(name) as function:
            weights = weights_of(function.signature)
            terms = (f"({weight}) * _root_.code x{place}" for place, weight in weights.items())
            slope = f"(.ofDerivatives {list(SLOPE)})" if n.Sort.THETA in function.signature else "0"
            body = f"polynomial {slope} ({' + '.join((str(offset(name, function.signature)), *terms))})"
            return "".join(f"fun x{place} => " for place in weights) + body
    return None


def _is_group(declaration):
    return declaration.type == "Int → Episode M"


def _ranging(claim, world):
    return [item for item in claim.declarations if _value(item, world) is None]


def _command(claim, world):
    """One line, which prints the sides at each point that meets all the statement's facts and hypotheses."""
    lines, place = [], []
    for item in claim.declarations:
        if (value := _value(item, world)) is not None:
            lines.append(f"let {item.name} : {item.type} := ({value});")
            continue
        values = f"groups M {world.group_size}" if _is_group(item) else f"(Values.all : List ({item.type}))"
        lines.append(f"({values}).forM fun {item.name} =>")
        shown = f"((range 0 {world.group_size - 1}).map {item.name})" if _is_group(item) else item.name
        place.append(f"Numbers.list {shown}")
    assumed = [*(item.facts for item in claim.declarations), *claim.binders[1 + len(claim.declarations) :]]
    is_excluded = f"∀ {' '.join(assumed)} (_ : True), False"
    report = f"report [{', '.join(place)}] ({claim.lhs} {claim.sign} {claim.rhs})"
    return f"#eval! show IO Unit from {' '.join(lines)} if {is_excluded} then pure () else {report}"


class Lean:
    def __init__(self, folder):
        self.folder = folder
        (folder / "Symbpg").mkdir()
        (folder / "Symbpg/Definitions.lean").write_text(fixed_files()["Symbpg/Definitions.lean"], "utf-8")
        (folder / "Evaluation.lean").write_bytes(Path(__file__).with_name("Evaluation.lean").read_bytes())
        (folder / "lean-toolchain").write_text(fixed_files()["lean-toolchain"])
        for module in "Symbpg/Definitions", "Evaluation":
            finished = self._run("-o", f"{module}.olean", f"{module}.lean")
            assert finished.returncode == 0, finished.stdout

    def _run(self, *arguments):
        environment = os.environ | {"LEAN_PATH": str(self.folder)}
        return subprocess.run(
            ["lean", *arguments], cwd=self.folder, env=environment, capture_output=True, encoding="utf-8"
        )

    def points(self, claims, world):
        """For each printed statement, its sides by the values of its variables, or else Lean's complaint."""
        opening = ["import Evaluation", "open Symbpg", "set_option autoImplicit false", "abbrev K := Jet"]
        lines = [
            *opening,
            "set_option synthInstance.maxSize 4000",
            *_model(world),
            *(_command(c, world) for c in claims),
        ]
        (self.folder / "Cases.lean").write_text("\n".join(lines), "utf-8")
        finished, found = self._run("--json", "Cases.lean"), [{} for _ in claims]
        assert finished.returncode in (0, 1), finished.stderr
        for message in reversed(list(map(json.loads, finished.stdout.splitlines()))):
            number = message["pos"]["line"] - 1 - (len(lines) - len(claims))
            if message["severity"] != "warning":
                assert number >= 0, message["data"]
                is_error = message["severity"] == "error"
                found[number] = message["data"] if is_error else dict(map(_parsed, message["data"].splitlines()))
        return found


def _parsed(line):
    sign, *fields = line.split(";")
    sides, *place = (tuple(map(Fraction, field.split())) for field in fields)
    return tuple(place), Sides(sign, *sides)


def expected_points(statement, claim, world):
    """The same from the enumerator. The sides are None where something is undefined."""
    enumerator, found = Enumerator(world), {}
    # An operator is applied to an episode even if its body reads none.
    has_episode = any(item.type == "Episode M" for item in claim.declarations)
    ranging = replace(statement, rhs=n.Add((statement.rhs, n.Reward(n.ZERO)))) if has_episode else statement
    for point in () if faults(world, statement.scope) else enumerator.points(ranging):
        try:
            if not enumerator.meets(statement, point):
                continue
            left, right = (enumerator.value(side, point) for side in (statement.lhs, statement.rhs))
            sides = Sides("=" if statement.relation == "==" else "≤", left, right)
            sides = sides._replace(left=right, right=left) if statement.relation == ">=" else sides
        except UndefinedError:
            sides = None
        found.setdefault(tuple(_numbers(item, point) for item in _ranging(claim, world)), set()).add(sides)
    return found


def _numbers(declaration, point):
    match declaration.stands_for:
        case n.Variable(name):
            return (point.assignment[name],)
        case n.Label(_, number):
            return (number,)
    return tuple(entry for episode in point.episodes[: None if _is_group(declaration) else 1] for entry in episode)


def disagreement(found, expected, allows_more=False):
    """The theorem must speak of every point that the claim does, and have the claim's sides there."""
    if isinstance(found, str):
        return f"Lean says: {found}"
    for place, options in expected.items():
        for sides in options - {None}:
            if place not in found:
                return f"the theorem leaves out {place}"
            if sides.sign != found[place].sign or not all(map(_is_close, sides[1:], found[place][1:])):
                return f"at {place}, Lean has {found[place]} and the enumerator {sides}"
    extra = found.keys() - expected.keys()
    return f"the theorem also speaks of {min(extra)}" if extra and not allows_more else None


def _is_close(exact, rounded):
    return abs(exact - rounded) <= (1 + abs(exact)) / 10**9


def compare(lean, claims, world):
    """The disagreements by claim, and the claims that were compared at some point."""
    statements = [claim.statement for claim in claims]
    shown = list(map(printed, statements))
    wrong, compared = {}, set()
    for claim, statement, one, found in zip(claims, statements, shown, lean.points(shown, world), strict=True):
        expected = expected_points(statement, one, world)
        # A theorem about a group is stated for any episodes, which says more than the claim.
        if fault := disagreement(found, expected, allows_more=any(map(_is_group, one.declarations))):
            wrong[repr(claim)] = f"{fault}\n{' '.join(one.binders)} :\n{one.lhs} {one.sign} {one.rhs}"
        if any(options - {None} for options in expected.values()):
            compared.add(claim)
    return wrong, compared
