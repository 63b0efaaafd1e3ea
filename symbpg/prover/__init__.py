"""Proofs of identities for every MDP, policy, horizon and group size."""

from symbpg.prover.attempt import DEFAULT_BUDGET, Attempt, prove
from symbpg.prover.hypotheses.equations import starts_alike

__all__ = ["DEFAULT_BUDGET", "Attempt", "prove", "starts_alike"]
