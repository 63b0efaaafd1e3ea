"""Proofs of identities for every MDP, policy, horizon and group size. All of this package must be trusted.

To prove E[score(t)·b(s[t])] = 0, the left side is written as a sum with the model left symbolic (`expanding` and
`averaging`):

    Σ_{z,x,u} p0(z)·Kᵗ(z, x)·∇π(u|x)·b(x),     where Kᵗ is the t-step kernel.

The rules of `rewriting` put each such monomial in a normal form. Here Σ_u ∇π(u|x) = 0 removes it. `comparing` then
checks that the coefficients of like monomials cancel, and what is left may be a combination of `hypotheses`.
"""

from symbpg.prover.attempt import DEFAULT_BUDGET, Attempt, prove
from symbpg.prover.hypotheses.equations import starts_alike

__all__ = ["DEFAULT_BUDGET", "Attempt", "prove", "starts_alike"]
