"""What the function is given, and what happens when it or the call is at fault."""

import itertools
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from symbpg import SymbpgError, audit
from symbpg.auditing import AuditError, trials
from symbpg.notation import E, Function, G, J, N, Policy, grad, lam, r, s, score, t
from tests.auditing.estimator_code import *


def record(**options):
    calls = []

    def recorder(**inputs):
        calls.append(inputs)
        return np.zeros_like(inputs["rewards"])

    audit(recorder, target=0, **options)
    return calls


@pytest.mark.parametrize("truncation", [False, True])
def test_the_inputs_mean_what_the_manual_says(truncation):
    calls = record(group=2, gamma=0.5, truncation=truncation)
    for call in calls:
        mask, terminated, truncated, values = (call[name] for name in ("mask", "terminated", "truncated", "values"))
        probabilities = np.exp(call["logits"]) / np.exp(call["logits"]).sum(axis=2, keepdims=True)
        assert np.allclose(
            np.take_along_axis(probabilities, call["actions"][..., None], 2)[..., 0], np.exp(call["logprobs"])
        )
        assert (call["old_logprobs"] == call["logprobs"]).all()
        assert mask.shape[1] > 1 or (call["ref_logprobs"] != call["logprobs"]).all()
        assert mask[:, 0].all()
        assert (mask[:, 1:] == ~terminated[:, :-1]).all()
        assert (truncated[:, -1] == ~terminated[:, -1]).all()
        assert not truncated[:, :-1].any()
        assert not call["rewards"][~mask].any()
        assert not call["true_values"][:, 1:][terminated].any()
        assert values.shape == (2, mask.shape[1] + 1)
        assert values[0, 0] == values[1, 0]
        assert values[:, :-1].all()
        assert (values[:, -1] != 0).all() if truncation else not values[:, -1].any()
        assert call["gamma"] == 0.5
    assert any(call["truncated"].any() for call in calls) == truncation


def test_the_layouts_hold_the_same_episodes():
    layouts = (record(group=2, truncation=True, layout=layout) for layout in ("batch", "time", "packed"))
    for batch, time, packed in zip(*layouts, strict=True):
        for name in ("rewards", "logits", "next_values", "episode_ids", "timesteps"):
            assert (time[name].swapaxes(0, 1) == batch[name]).all()
            assert (packed[name] == batch[name][batch["mask"]]).all()
        assert list(packed["values"]) == [*batch["values"][:, :-1][batch["mask"]], packed["next_values"][-1]]


def test_the_function_may_write_to_its_inputs_and_reuse_its_output():
    buffers = {}

    def in_place(rewards, values, mask):
        for step in reversed(range(rewards.shape[1] - 1)):
            rewards[:, step] += rewards[:, step + 1]
        result = np.subtract(rewards, values[:, :-1], out=buffers.setdefault(rewards.shape, np.empty(rewards.shape)))
        values[:], mask[:] = np.nan, False
        return result

    assert audit(in_place, group=2)


def test_what_partial_binds_is_left_alone():
    assert audit(partial(reward_to_go, gamma=0.5)).status == "biased"
    assert audit(reward_to_go, gamma=0.5)


def fails_on_three_steps(rewards):
    rewards[:] = 7
    return rewards if rewards.shape[1] != 3 else rewards[5]


def test_an_exception_comes_with_the_untouched_inputs():
    with pytest.raises(AuditError, match=r"(?s)fails_on_three_steps raised IndexError.*rewards = \[\[ ?0.5") as caught:
        audit(fails_on_three_steps)
    assert isinstance(caught.value.__cause__, IndexError)
    assert caught.value.inputs["rewards"].shape == (1, 3)


def test_a_fault_at_one_step_alone_hides_no_bias_and_passes_no_code():
    def fragile(rewards, weigh):
        return weigh(rewards) * (np.nan if rewards.shape[1] == 1 else 1)

    result = audit(partial(fragile, weigh=np.abs), group=2)
    assert result.status == "biased"
    assert "when T = 1 or on extreme numbers, fragile returned weights with NaN" in str(result)
    with pytest.raises(AuditError, match="NaN"):
        audit(partial(fragile, weigh=to_go))


calls_so_far = itertools.count()
BAD_FUNCTIONS = {
    r"returned shape \(1, 1\).*\(1, 2\)": lambda rewards: rewards.sum(axis=1, keepdims=True),
    "For a loss, pass framework": lambda rewards: rewards.sum(),
    "returned a tuple": lambda rewards: (rewards, rewards),
    "returned None": lambda rewards: None,
    "must be real numbers": lambda rewards: rewards * 1j,
    "NaN or infinity": lambda rewards, mask: np.where(mask, rewards, np.nan),
    "not deterministic": lambda rewards: rewards + np.random.default_rng().normal(size=rewards.shape),
    "keep no state": lambda rewards: rewards - next(calls_so_far),
    "Did you mean `rewards`": lambda reward: reward,
    "`lam`, which is not an input": lambda rewards, lam: rewards,
    "names no array": lambda *arrays: arrays[0],
    "not a function": "rewards",
}


@pytest.mark.parametrize(("message", "function"), BAD_FUNCTIONS.items())
def test_a_bad_function_is_reported(message, function):
    with pytest.raises(AuditError, match=message):
        audit(function)


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("number from 0 to 1", {"gamma": 1.5}),
        ("number from 0 to 1", {"gamma": lam}),
        ("group is 0", {"group": 0}),
        ("group is 2.5", {"group": 2.5}),
        ("framework is 'tf'", {"framework": "tf"}),
        ("True or False", {"truncation": "no"}),
        ("group=2 or more", {"layout": "packed"}),
        ("no padding", {"layout": "packed", "group": 2, "padding": "arbitrary"}),
        ("needs gradients", {"shared_critic": True}),
        ("budget is -1", {"budget": -1}),
        ("is random", {"target": G(0) * score(0)}),
        ("must be a gradient", {"target": J}),
        ("must be a gradient", {"target": grad(grad(J))}),
        ("must be a gradient", {"target": grad(J) ** 2}),
        ("reads t,", {"target": E(r[t] * score(t))}),
        ("reads lam,", {"target": lam * grad(J)}),
        ("reads b,", {"target": grad(E(Function("b")(s[1])))}),
        ("reads old,", {"target": E(score(0), under=Policy("old"))}),
        ("about a group", {"target": grad(J) / N}),
    ],
)
def test_a_bad_option_is_reported(message, options):
    with pytest.raises(SymbpgError, match=message):
        audit(reward_to_go, **options)


@pytest.mark.parametrize("group", [1000, 10**9])
def test_past_the_budget_the_function_is_not_called(group):
    result = audit(lambda rewards: 1 / 0, group=group)
    assert (result.status, bool(result)) == ("undecided", False)
    assert "past the budget of 10,000" in result.reason


def test_a_slow_function_is_stopped_after_a_few_calls(monkeypatch):
    seconds = []
    monkeypatch.setattr(trials, "perf_counter", lambda: sum(seconds))

    def slow(rewards):
        seconds.append(1)
        return to_go(rewards)

    assert "past the budget of 30 s" in audit(slow).reason
    assert len(seconds) < 10
    assert audit(slow, budget=20)


def test_no_framework_is_imported_unasked_and_a_missing_one_is_named():
    script = """
import sys, symbpg
symbpg.audit(lambda rewards: rewards)
assert not {"torch", "jax"} & set(sys.modules)
sys.modules["torch"] = None
symbpg.audit(lambda logprobs: logprobs.sum(), framework="torch")
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "pip install 'symbpg[torch]'" in errors


def test_a_loss_that_needs_tensors_is_told_to_name_its_framework():
    with pytest.raises(AuditError, match="pass framework='torch'"):
        audit(lambda logprobs, rewards: -(logprobs * rewards.flip(1)).sum())


def test_code_that_rounds_its_weights_is_not_told_to_use_float64():
    result = audit(lambda rewards: np.round(np.cumsum(rewards[:, ::-1], axis=1)[:, ::-1], 2))
    assert result.status == "undecided" and "`round`" in result.reason and "float64" not in result.reason
