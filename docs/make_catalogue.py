"""Writes catalogue.md from checked verdicts: `python docs/make_catalogue.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from symbpg import analyse_update, check
from symbpg import estimators as e
from symbpg.notation import *
from symbpg.notation.printing import source, text

PAGE = Path(__file__).with_name("catalogue.md")

INTRODUCTION = """\
# The catalogue of estimators

<!-- Written by `python docs/make_catalogue.py`. Edit that script, not this page. -->

`symbpg.estimators` has one function for each estimator below. It returns an expression of the notation, and its
docstring gives the formula and the source. Every verdict here comes from `check`, for all MDPs, policies, horizons and
group sizes, and the scripts in `derivations/` give the arguments.

| A function named | Gives | Compare |
|---|---|---|
| `…_loss` | a random loss, to be minimised | `-E(grad(loss))` with `grad(J)` |
| `…_value` | a random estimate of the return | `E(value)` with `J` |
| otherwise | a random update, to be ascended | `E(update)` with `grad(J)` |

```python
from symbpg import check
from symbpg.estimators import dr_grpo, gae
from symbpg.notation import *

assert check(grad(J), E(gae(Function("v"))), where=Eq(lam, 1))
assert check(grad(J), E(dr_grpo())).factor == (N - 1) / N
```

*Unbiased* means that the mean is proved equal to the target, *scaled* that it is proved a fixed multiple of it, and
*biased* that there is an exact counterexample. The last column lists special cases, each enough by itself.

The updates weight step t by γ^t, as the gradient of J does, though most papers and programs leave that factor out.
`b`, `v` and `q` stand for any function. A critic is the true `V` or `Q` unless another is passed, and `v` is taken as 0
once the episode has ended.
"""

CONVENTIONS = """\
## Conventions

Papers and libraries differ in these details, so each is an argument. The libraries' values were read from the source of
verl b178a3cd5, TRL f2cd57710 and OpenRLHF 3c3be623.

| Argument | Default | Others |
|---|---|---|
| `outer_discount` | `True`: step t has the weight γ^t | `False`, as in most programs |
| `epsilon`, the clipping range | 0.2; for DAPO `(0.2, 0.28)` | a pair (below, above), as in GSPO's `(3e-4, 4e-4)` |
| `dual_clip`, a cap on the ratio where the advantage is negative | none | verl has 3 |
| `ddof` | 1: the variance divides by N - 1, as in all three libraries | 0: by N, as OpenRLHF does when it whitens |
| `floor`, added to the deviation | TRL's 1e-4 | verl's 1e-6, OpenRLHF's 1e-9. With 0, equal rewards get 0 |
| `average` | the paper's | `"sum"`, `"sequence"`, `"token"` or `"horizon"` |
| `beta`, `estimate` | no KL term | `grpo_loss(beta=0.04)` adds k3 to each token's loss, averaged like the rest |
| `cap`, `trace_cap`, `lam` | 1 in V-trace; a cap of 2 in truncated importance sampling | any |

`"sum"` divides a group's total by N, and `"sequence"` also divides each answer by its length. `"token"` divides by all
the group's tokens, and `"horizon"` by N T.

The libraries' numerical guards, such as a clamp of log-ratios to ±20, are left out. A token mean is over one group,
except in REINFORCE++, which is about a whole batch. For another advantage, write `group_update(advantage)` or
`group_loss(advantage)`, as [the guide](guides/design-an-estimator.md) does.
"""

b, q, v = Function("b"), Function("q"), Function("v")
K, sampler = Symbol("K", integer=True, positive=True), Policy("sampler")
FRESH = Eq(mu, pi)
ONE_STEP = Eq(T, 1)


@dataclass
class Entry:
    title: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    options: dict[str, Any] | None = None
    cases: tuple[Any, ...] = ()
    """Conditions under which it is expected to be unbiased."""

    @property
    def call(self) -> str:
        options = (f"{name}={_spelled(value)}" for name, value in (self.options or {}).items())
        return f"`{self.function.__name__}({', '.join((*map(_spelled, self.arguments), *options))})`"

    @property
    def is_value(self) -> bool:
        return self.function.__name__.endswith("_value")

    @property
    def mean(self) -> Any:
        estimator = self.function(*self.arguments, **(self.options or {}))
        if self.function.__name__.endswith("_loss"):
            estimator = -grad(estimator)
        return E(estimator, under=next((acting for acting in (sampler, mu) if estimator.has(acting)), None))


ON_POLICY = (
    Entry("REINFORCE", e.reinforce),
    Entry("GPOMDP", e.gpomdp),
    Entry("Reward-to-go", e.reward_to_go),
    Entry("Reward-to-go without γ^t", e.policy_gradient, (G(t),), {"outer_discount": False}, (Eq(gamma, 1), ONE_STEP)),
    Entry("State baseline", e.with_baseline, (b(s[t]),)),
    Entry("Action baseline", e.with_baseline, (b(s[t], a[t]),)),
    Entry("True advantage", e.policy_gradient, (A(s[t], a[t]),)),
    Entry("Actor-critic", e.actor_critic),
    Entry("Actor-critic, fitted", e.actor_critic, (v,), cases=(ONE_STEP,)),
    Entry("n-step", e.n_step, (3,)),
    Entry("n-step, fitted", e.n_step, (3, v), cases=(T <= 3,)),
    Entry("GAE", e.gae),
    Entry("GAE, fitted", e.gae, (v,), cases=(Eq(lam, 1), ONE_STEP)),
    Entry("Surrogate loss", e.surrogate_loss),
    Entry("DiCE", e.dice_loss),
)
OFF_POLICY = (
    Entry("Per-decision importance sampling", e.per_decision_value),
    Entry("Its gradient", e.per_decision_is),
    Entry("Doubly robust", e.doubly_robust_value, (q,)),
    Entry("V-trace target", e.v_trace_value, (v,), cases=(FRESH,)),
    Entry("V-trace target, untruncated", e.v_trace_value, (v,), {"cap": oo}),
    Entry("V-trace update", e.v_trace, (v,), cases=(FRESH,)),
    Entry("Truncated importance sampling", e.truncated_is, cases=(FRESH,)),
    Entry("PPO", e.ppo_loss, cases=(FRESH,)),
    Entry("PPO with truncated importance sampling", e.truncated_ppo_loss, options={"sampler": sampler}),
)
GROUPS = (
    Entry("RLOO", e.rloo),
    Entry("Dr. GRPO", e.dr_grpo),
    Entry("GRPO on fresh episodes", e.grpo),
    Entry("GRPO", e.grpo_loss),
    Entry("DAPO", e.dapo_loss),
    Entry("CISPO", e.cispo_loss),
    Entry("GSPO", e.gspo_loss),
    Entry("REINFORCE++, on M prompts", e.reinforce_plus_plus_loss),
    Entry("OPO", e.opo),
    Entry("OPO, leaving one out", e.opo, options={"leave_one_out": True}),
)
PASS_RATES = (
    Entry("RLOO", e.rloo),
    Entry("Dr. GRPO", e.dr_grpo),
    Entry("GRPO, not divided by length", e.grpo, (0,), {"average": "sum"}),
    Entry("MaxRL", e.maxrl),
    Entry("MaxRL, not centred", e.maxrl, options={"centred": False}),
    Entry("Pass@K", e.pass_at_k, (K,), cases=(K <= N,)),
    Entry("Pass@K with its baseline", e.pass_at_k, (K,), {"baseline": True}, (K <= N,)),
)
REGULARISERS = (
    *(Entry(f"{k.__name__} as a reward", e.kl_reward, (k,)) for k in (e.k1, e.k2, e.k3)),
    *(Entry(f"{k.__name__} as a loss", e.kl_loss, (k,)) for k in (e.k1, e.k2, e.k3)),
    Entry("On-policy distillation", e.distillation),
    Entry("On-policy distillation, undiscounted", e.distillation, options={"discount": 1}),
    Entry("Distillation as a loss", e.distillation_loss, options={"by_length": False}),
    Entry("Entropy as a reward", e.entropy_reward),
    Entry("Entropy bonus", e.entropy_loss),
)


def _spelled(argument: Any) -> str:
    if isinstance(argument, bool | int):
        return str(argument)
    if isinstance(argument, str):
        return f'"{argument}"'
    if isinstance(argument, Policy | Symbol):
        return argument.name
    return getattr(argument, "__name__", None) or source(argument).replace("Function('b')", "b")


def _verdict(target: Any, mean: Any, where: Any = ()) -> str:
    verdict = check(target, mean, where=where)
    if verdict.status != "refuted":
        return "unbiased" if verdict else "undecided"
    return "biased" if verdict.factor is None else f"scaled by {text(verdict.factor)}"


def _return_row(entry: Entry) -> tuple[str, ...]:
    target = J if entry.is_value else grad(J)
    cases = (text(case) for case in entry.cases if check(target, entry.mean, where=case))
    return entry.title, entry.call, text(target), _verdict(target, entry.mean), "; ".join(cases)


def _regulariser_row(entry: Entry) -> tuple[str, ...]:
    is_kl = not entry.function.__name__.startswith("entropy")
    target = -grad(e.sequence_kl()) if is_kl else grad(e.sequence_entropy())
    analysis = analyse_update(entry.mean)
    effect = (", ".join(analysis.parts) or "0") if analysis else "no known gradient"
    in_one_step = text(ONE_STEP) if not check(target, entry.mean) and check(target, entry.mean, where=ONE_STEP) else ""
    return entry.title, entry.call, effect, _verdict(target, entry.mean), in_one_step


def _pass_rate_row(entry: Entry) -> tuple[str, ...]:
    weight = analyse_update(entry.mean, where=(binary(G(0)), *entry.cases)).weight
    limit = text(weight.limit) + ("" if weight.limit_is_proved else " (not proved)")
    return entry.title, entry.call, text(weight.formula) if weight else "undecided", limit, text(weight.objective)


def _section(title: str, introduction: str, headings: tuple[str, ...], rows: Any) -> str:
    table = [f"| {' | '.join(row)} |" for row in (("Estimator", "Call", *headings), *rows)]
    table.insert(1, "|---" * (len(headings) + 2) + "|")
    return "\n".join((f"## {title}", "", introduction, "", *table, ""))


PREFERENCES = """\
## Preferences

`dpo_loss(beta)` is DPO's loss on answers 0 and 1 of a group, with a preference drawn from the Bradley–Terry model of
their returns. `preference=1` takes answer 0 as the chosen one. It follows no return, so it has no row above:
`derivations/18_dpo.py` proves what its gradient is and where that vanishes.
"""


def page() -> str:
    judged = ("Target", "Verdict", "Unbiased when")
    sections = (
        ("On-policy", "One episode of π.", judged, map(_return_row, ON_POLICY)),
        (
            "Off-policy",
            "One episode of μ, or of `sampler` where there is one: take the mean with `under=mu`. PPO weights by the\n"
            "old policy's advantage, `A(s[t], a[t], under=mu)`, unless another is passed.",
            judged,
            map(_return_row, OFF_POLICY),
        ),
        (
            "Groups",
            "N episodes that share their start. The losses take episodes of μ.",
            judged,
            map(_return_row, GROUPS),
        ),
        (
            "Rewards of 0 or 1",
            "On a prompt with pass rate p, the mean update is w(p) ∇p. Each w is derived and proved by\n"
            "[`analyse_update`](analysis.md#the-weight-on-a-pass-rate). `pass_at_k_value(K)` estimates pass@K itself.",
            ("w(p)", "For large N", "Which ascends"),
            map(_pass_rate_row, PASS_RATES),
        ),
        (
            "KL penalties, distillation and entropy bonuses",
            "The target is `-grad(sequence_kl())`, or `grad(sequence_entropy())`. A teacher takes the place of `ref`.\n"
            "The third column is from [`analyse_update`](analysis.md).",
            ("The mean update is", *judged[1:]),
            map(_regulariser_row, REGULARISERS),
        ),
    )
    return "\n".join((INTRODUCTION, *(_section(*section) for section in sections), PREFERENCES, CONVENTIONS))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
