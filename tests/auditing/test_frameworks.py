"""Losses in PyTorch and JAX. Each is written once, on operations that the two spell alike."""

import itertools
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from symbpg import MDP, Softmax, SymbpgError, audit
from symbpg.estimators import local_kl, over_time, sequence_kl
from symbpg.notation import E, J, T, grad
from tests.auditing.estimator_code import need

# JAX compiles once for each shape, so most of its tests use one model. Its episodes have one step or two.
STOP_OR_GO = MDP.from_outcomes(
    [[[(1, 1, 0.3)], [(1, 2, 1.1)]], [[(1, 2, 2.3)], [(1, 2, -0.6)]], [[(1, 2, 0)]] * 2],
    start={0: 1},
    horizon=2,
    gamma=1,
    terminal=[2],
    policy=Softmax([[0.5, -0.4], [-0.2, 0.7], [0, 0]]),
)


@pytest.fixture(params=["torch", "jax"])
def lib(request):
    module = need(request.param)
    check = partial(audit, framework=request.param, on=STOP_OR_GO if request.param == "jax" else None)
    if request.param == "torch":
        return SimpleNamespace(audit=check, np=module, detach=module.detach, single=module.Tensor.float)
    single = partial(module.numpy.asarray, dtype="float32")
    return SimpleNamespace(audit=check, np=module.numpy, detach=module.lax.stop_gradient, single=single)


@pytest.fixture
def torch():
    return need("torch")


def to_go(amounts):
    return amounts.sum(1)[:, None] - amounts.cumsum(1) + amounts


def reinforce(logprobs, rewards):
    return -(logprobs * to_go(rewards)).sum(1).mean()


def test_a_mean_over_the_padded_array_is_scaled_by_the_horizon(lib):
    assert lib.audit(lambda logprobs, rewards: -(logprobs * to_go(rewards)).mean(), group=2, on=None).factor == 1 / T


def test_token_means_over_micro_batches(lib):
    def accumulated(logprobs, rewards, mask, normaliser):
        terms = -logprobs * to_go(rewards) * mask
        return sum(terms[half].sum() / normaliser(mask[half]) for half in (slice(0, 1), slice(1, 2))) / 2

    assert lib.audit(partial(accumulated, normaliser=lambda mask: mask.sum()), group=2).status == "biased"
    assert lib.audit(partial(accumulated, normaliser=len), group=2)


def test_an_attached_critic(lib):
    def loss(logprobs, rewards, values, hold):
        return -(logprobs * (to_go(rewards) - hold(values[:, :-1]))).sum()

    leaking = lib.audit(partial(loss, hold=lambda values: values), shared_critic=True)
    assert leaking.status == "biased" and "gradient flows through `values`" in str(leaking)
    assert lib.audit(partial(loss, hold=lib.detach), shared_critic=True)


def test_an_attached_baseline_made_from_the_logits(lib):
    def loss(logprobs, logits, rewards, hold):
        return -(logprobs * (to_go(rewards) - hold(logits[..., 0]))).sum()

    assert lib.audit(partial(loss, hold=lambda baseline: baseline)).status == "biased"
    assert lib.audit(partial(loss, hold=lib.detach))


def test_kl_losses(lib):
    def k3(logprobs, ref_logprobs):
        return (lib.np.exp(ref_logprobs - logprobs) - 1 + logprobs - ref_logprobs).sum()

    def k1_as_reward(logprobs, ref_logprobs):
        return reinforce(logprobs, lib.detach(ref_logprobs - logprobs))

    check = partial(lib.audit, target=-grad(sequence_kl()))
    assert check(lambda logprobs, ref_logprobs: (logprobs - ref_logprobs).sum()).computes == "is 0"
    assert check(k3).computes.startswith("follows the forward KL")
    assert check(k1_as_reward)


def test_k2_follows_the_reverse_kl_at_fixed_states(torch):
    def k2(logprobs, ref_logprobs):
        return ((logprobs - ref_logprobs) ** 2 / 2).sum()

    assert audit(k2, framework="torch", target=-E(grad(over_time(local_kl()))))


def test_a_kl_term_is_named_with_its_weight(torch):
    def loss(logprobs, ref_logprobs, rewards):
        return reinforce(logprobs, rewards) + 0.04 * (torch.exp(ref_logprobs - logprobs) + logprobs).sum()

    result = audit(loss, framework="torch", target=grad(J - 0.04 * sequence_kl()))
    assert result.computes.startswith("is the policy gradient, minus 0.04 times the gradient of the forward KL")


def test_per_token_ratios_are_right_only_on_fresh_data(lib):
    def ppo(logprobs, old_logprobs, rewards):
        return -(lib.np.exp(logprobs - old_logprobs) * to_go(rewards)).sum()

    def whole_prefix(logprobs, old_logprobs, rewards):
        return -(lib.np.exp((logprobs - old_logprobs).cumsum(1)) * rewards).sum()

    assert lib.audit(ppo)
    assert "own importance ratio" in lib.audit(ppo, off_policy=True).computes
    assert lib.audit(whole_prefix, off_policy=True, dtype="float32")


def test_arbitrary_padding_has_a_gradient(torch):
    def loss(logprobs, rewards, mask, hides):
        return -((logprobs * mask if hides else logprobs) * (rewards * mask).sum()).sum()

    assert audit(partial(loss, hides=False), framework="torch")
    assert "padding" in str(audit(partial(loss, hides=False), framework="torch", padding="arbitrary").counterexample)
    assert audit(partial(loss, hides=True), framework="torch", padding="arbitrary")


def test_a_cast_to_float32_is_not_a_bias(lib):
    result = lib.audit(lambda logprobs, rewards: reinforce(logprobs, lib.single(rewards)))
    assert (result.status, result.precision) == ("unbiased", "float32")


def test_a_float32_constant_is_not_a_bias(torch):
    def loss(logprobs, rewards):
        return reinforce(logprobs, rewards * 0.9 ** torch.arange(rewards.shape[1]))

    assert audit(loss, framework="torch", gamma=0.9)


def test_a_float32_mask_does_not_loosen_the_tolerance(torch):
    def loss(logprobs, rewards, mask):
        return reinforce(logprobs, rewards + 1e-7 * mask.float().double())

    assert not audit(loss, framework="torch")


def test_code_that_runs_only_in_float32_gets_float32(torch):
    def loss(logprobs, rewards):
        return -(logprobs * (rewards @ torch.ones(rewards.shape[1], rewards.shape[1]).tril())).sum()

    assert audit(loss, framework="torch").precision == "float32"
    with pytest.raises(SymbpgError, match="raised RuntimeError"):
        audit(loss, framework="torch", dtype="float64")


def test_a_loss_may_write_to_its_inputs_and_be_audited_without_grad(torch):
    def loss(logprobs, rewards, mask):
        logprobs *= mask
        rewards *= 2
        return reinforce(logprobs, rewards) / 2

    with torch.inference_mode():
        assert audit(loss, framework="torch", group=2)


def test_a_module_names_its_inputs_in_forward_and_runs_on_one_thread(torch):
    class Loss(torch.nn.Module):
        def forward(self, logits, actions, rewards):
            assert torch.get_num_threads() == 1
            return reinforce(torch.distributions.Categorical(logits=logits).log_prob(actions), rewards)

    threads = torch.get_num_threads()
    result = audit(Loss(), framework="torch", group=3)
    assert result
    assert "long wait after a choice" in result.models
    assert torch.get_num_threads() == threads


def test_the_dtype_may_be_the_frameworks_own(lib):
    assert lib.audit(reinforce, dtype=lib.np.float32).precision == "float32"


def test_a_detached_loss_updates_nothing(lib):
    assert lib.audit(lambda logprobs, rewards: reinforce(lib.detach(logprobs), rewards)).computes == "is 0"


def test_jax_code_that_cannot_be_traced_runs_eagerly():
    jax = need("jax")

    def loss(logprobs, rewards):
        return -jax.numpy.vdot(logprobs, to_go(np.asarray(rewards)))

    assert audit(loss, framework="jax", on=STOP_OR_GO)
    assert not jax.config.jax_enable_x64


def test_a_fixed_random_key_is_deterministic_and_a_changing_one_is_not():
    jax = need("jax")
    fixed, seeds = jax.random.key(0), itertools.count()

    def loss(logprobs, rewards, key):
        return reinforce(logprobs, rewards) + logprobs.sum() * jax.random.normal(key())

    assert audit(partial(loss, key=lambda: fixed), framework="jax", on=STOP_OR_GO)
    with pytest.raises(SymbpgError, match="not deterministic"):
        audit(partial(loss, key=lambda: jax.random.key(next(seeds))), framework="jax", on=STOP_OR_GO)


def test_a_clip_that_never_acts_is_listed(lib):
    def loss(logprobs, rewards):
        return reinforce(logprobs, lib.np.clip(rewards, -1e5, 1e3))

    (unmet,) = lib.audit(loss, on=None).unmet
    assert re.fullmatch(r"test_frameworks.py:\d+: the lower limit -100000 never acted", unmet)


def test_jax_code_may_branch_on_the_discount():
    need("jax")

    def loss(logprobs, rewards, gamma):
        return reinforce(logprobs, rewards if gamma == 1 else rewards * gamma ** np.arange(rewards.shape[1]))

    assert audit(loss, framework="jax")


def test_bad_losses_are_reported(lib):
    generator = np.random.default_rng(0)
    bad = {
        "not deterministic": lambda logprobs: logprobs.sum() * generator.random(),
        r"returned shape \(1,\)": lambda logprobs: logprobs.sum(1),
        "returned a tuple": lambda logprobs: (logprobs.sum(), {}),
        "gradient in `logprobs` has NaN": lambda logprobs: lib.np.sqrt(logprobs - logprobs).sum(),
        "loss that is NaN": lambda logprobs: lib.np.log(logprobs).sum(),
        "neither `logprobs` nor `logits`": lambda old_logprobs: old_logprobs.sum(),
    }
    for message, loss in bad.items():
        with pytest.raises(SymbpgError, match=message):
            lib.audit(loss)
