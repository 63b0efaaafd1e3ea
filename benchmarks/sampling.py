"""The sampled reward-to-go gradient with its variance, in symbpg and in JAX: `python benchmarks/sampling.py`.

Both sides are warmed up first, so neither compilation nor imports count. JAX gets the fastest of several batch sizes.
"""

from functools import partial

import gymnasium
import numpy as np
from jax_sampler import compile_sampler
from timing import best_of, report

from symbpg import MDP, Softmax, sample
from symbpg.models import random_mdp
from symbpg.notation import *

ESTIMATOR = Sum(gamma**t * score(t) * G(t), (t, 0, T - 1))
BATCHES = (512, 1024, 2048, 4096, 8192, 16384)
TRIAL_EPISODES = 2**16
EPISODES = 2**21


def fastest_peer(model, logits):
    def trial_time(peer):
        return best_of(3, partial(peer, TRIAL_EPISODES)).seconds

    return min((compile_sampler(model, logits, batch) for batch in BATCHES), key=trial_time)


def compare(work, model, logits):
    peer = best_of(3, partial(fastest_peer(model, logits), EPISODES))
    ours = best_of(3, partial(sample, ESTIMATOR, on=model, episodes=EPISODES))
    mean, variance = peer.result
    assert (np.abs(mean - ours.result.mean) <= 5 * np.sqrt(2) * ours.result.stderr).all(), "the means differ"
    assert np.isclose(variance.sum(), ours.result.variance.sum(), rtol=0.05), "the variances differ"
    report(work, ours, "JAX", peer)
    steps = EPISODES * sample(length, on=model).mean / 1e6
    print(f"  millions of steps a second: symbpg {steps / ours.seconds:.0f}, JAX {steps / peer.seconds:.1f}")


def main():
    logits = np.zeros((16, 4))
    lake = MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), horizon=100, gamma=0.9, policy=Softmax(logits))
    compare("sampled gradient, FrozenLake, T = 100", lake, logits)
    logits = np.random.default_rng(0).normal(scale=0.5, size=(20, 4))
    dense = random_mdp(20, 4, horizon=50, gamma=0.9, policy=Softmax(logits))
    compare("sampled gradient, dense (20,4,50)", dense, logits)


if __name__ == "__main__":
    main()
