"""Random true bounds: a plain one, put through operations that keep its order. Each returns (larger, smaller, *where).

|X| ≥ X becomes  E[γ^t·exp|X|] ≥ E[γ^t·exp X],  where one slip in a weight or a range makes it false.
"""

from tests.oracle.expressions import LAST, POLICIES
from tests.oracle.identities import each_step, ratios
from tests.oracle.theory import each_action, each_state


def nested_bounds(writer):
    free = {"steps": (*writer.steps, "t", "k"), "states": ("x",), "actions": ("u",)}
    writer = writer.but(**free, groups=False, gradients=0, stops=False, reads_episode=writer.pick(True, False))
    larger, smaller, *where = _plain_bound(writer)
    for _ in range(writer.pick(1, 1, 2, 2, 3)):
        form = _rising(writer)
        larger, smaller = form.format(f"({larger})"), form.format(f"({smaller})")
    return larger, smaller, *where


def _plain_bound(writer):
    one, other, time = f"({writer.number(writer.pick(0, 1))})", f"({writer.leaf()})", writer.step()
    return writer.pick(
        (f"Abs({one})", one),
        (f"{one} ** 2 + {other} ** 2", f"2 * {one} * {other}"),
        (one, f"Min({one}, {other})"),
        (f"exp({other} / 9)", f"1 + {other} / 9"),
        (f"indicator({one} > c)", f"indicator({one} > c + 1)"),
        (f"E({one} ** 2{(given := writer.given())})", f"E({one}{given}) ** 2"),
        (f"Maximum({one}, (u, Actions))", one),
        (each_step(f"{one} ** 2", "k", "0", "t"), each_step(f"{one} ** 2", "k", "1", "t")),
        (f"optimal_Q({time}, x, u)", f"Q({time}, x, u, under={writer.pick(*POLICIES)})"),
        (f"norm({(vector := writer.vector())}) * norm(e)", f"dot({vector}, e)"),
        ("c", f"r[{time}]", "Always(r[j] <= c)"),
        ("c", f"b({writer.state()})", "ForAll(y, b(y) <= c)"),
        (f"c * {one} ** 2", f"{one} ** 2", "c > 1"),
        ("G(0)", "G(0) ** 3", "binary(G(0))"),
    )


def _rising(writer):
    leaf, step = f"({writer.leaf()})", writer.step()
    weight = writer.pick(
        "gamma ** t", "(1 - lam)", f"{leaf} ** 2", "pi(u, x)", "p0(x)", f"done({step})", ratios(0, step)
    )
    low, high = writer.pick(("0", "t"), ("1", "t"), ("0", "t - 1"), ("t", "t" if writer.infinite else LAST))
    finite = (each_step("{}", "k", low, high), each_step("{}", "k", low, high), "Maximum({}, (k, 0, t))")
    return writer.pick(
        "E({})", f"E({{}}{writer.given()})", f"E({{}}{writer.over()})", f"E({{}}, under={writer.pick(*POLICIES)})",
        f"{weight} * {{}}", f"{weight} * {{}}", f"{{}} - {leaf}", f"Max({{}}, {leaf})", f"Min({{}}, {leaf})",
        "{} ** 3", "tanh({} / 99)", "sqrt(Max({}, 0))", "log(1 + Max({}, 0))", "indicator({} > 0)", *finite,
        "Product(Max({}, 0), (k, 0, t))", each_step("gamma ** k * {}", "k"), each_action("{}"), each_state("{}"),
        "Minimum({}, (u, Actions))", "Maximum({}, (x, States))", None if writer.infinite else "rollout(i, {})",
    )  # fmt: skip
