from collections import Counter
from random import Random

import z3

from symbpg.terms import build, nodes
from symbpg.terms.affine import Affine, cases, index_value
from symbpg.terms.regions import is_empty

NAMES = "jkt"
SEEDS = range(120)


def region_of(rng, coefficients):
    def form():
        terms = (Affine.of(name) * value for name, value in zip(NAMES, coefficients(), strict=True))
        return sum(terms, Affine((), rng.randint(-4, 4)))

    return [form() for _ in range(rng.randint(2, 7))]


def value(form, values):
    return sum(coefficient * values[name] for name, coefficient in form.coefficients) + form.constant


def z3_finds_empty(region):
    solver = z3.SimpleSolver()
    solver.add([value(form, {name: z3.Int(name) for name in NAMES}) >= 0 for form in region])
    return solver.check() == z3.unsat


def test_empty_is_certain():
    rng = Random(0)
    empty = list(filter(is_empty, (region_of(rng, lambda: rng.choices(range(-3, 4), k=3)) for _ in range(300))))
    assert all(map(z3_finds_empty, empty))
    assert len(empty) >= 50


def test_differences_are_decided_both_ways():
    rng, answers = Random(0), Counter()
    for _ in SEEDS:
        region = region_of(rng, lambda: rng.sample(rng.choice([(1, -1, 0), (1, 0, 0), (-1, 0, 0)]), 3))
        answer = is_empty(region)
        assert answer == z3_finds_empty(region)
        answers[answer] += 1
    assert min(answers[True], answers[False]) >= 25


def test_tightening_sees_that_no_integer_is_a_half():
    twice = Affine.of("t") * 2
    assert is_empty([twice - 1, -twice + 1])


def index_term(rng, depth):
    number = build.number(rng.randint(-2, 2))
    if not depth:
        return rng.choice([number, *map(nodes.Index, NAMES)])
    parts = tuple(index_term(rng, rng.randrange(depth)) for _ in range(2))
    extreme = nodes.Extremum(rng.choice(["min", "max"]), parts)
    return rng.choice(
        [nodes.Add(parts), nodes.Mul((number, parts[0])), nodes.Mul((parts[0], number)), extreme, extreme]
    )


def test_exactly_one_case_applies_and_has_the_value():
    split = 0
    for rng in map(Random, SEEDS):
        term, values = index_term(rng, 3), {name: rng.randint(-3, 3) for name in NAMES}
        applying = [form for region, form in cases(term) if all(value(bound, values) >= 0 for bound in region)]
        assert [value(form, values) for form in applying] == [index_value(term, values)]
        split += len(cases(term)) > 1
    assert split >= len(SEEDS) // 3
