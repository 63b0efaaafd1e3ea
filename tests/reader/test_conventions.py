"""Correct derivations in many habits. Each must be proved, and refuted once one slip is made in it."""
# ruff: noqa: E501

import pytest

SCORE = r"\nabla_\theta \log \pi_\theta(a_t|s_t)"
DISCOUNTED = r"""
$G_t = \sum_{k=0}^\infty \gamma^k r_{t+k}$, $V^\pi(s) = \mathbb{E}_\pi[G_t \mid s_t = s]$,
$Q^\pi(s,a) = \mathbb{E}_\pi[G_t \mid s_t = s, a_t = a]$, $J(\theta) = \mathbb{E}_\pi[G_0]$.
"""

# The text, and a replacement that makes a step of it false.
CONVENTIONS = {
    "integral over episodes": (
        r"""$J(\theta) = \int p_\theta(\tau) R(\tau)\,\mathrm{d}\tau$
        $$\nabla_\theta J(\theta) = \int \nabla_\theta p_\theta(\tau) R(\tau) \mathrm{d}\tau
        = \int p_\theta(\tau) \nabla_\theta \log p_\theta(\tau) R(\tau) \mathrm{d}\tau$$""",
        (r"\nabla_\theta \log p", r"\nabla_\theta p"),
    ),
    "controls u, horizon H, no backslash on log": (
        r"""$U(\theta) = \sum_\tau P(\tau;\theta) R(\tau)$ where $R(\tau) = \sum_{t=0}^{H} R(s_t,u_t)$.
        $$\nabla U(\theta) = E\Big[\sum_{t=0}^H \nabla log \pi(u_t|s_t;\theta) \sum_{k=t}^{H} R(s_k,u_k)\Big]$$""",
        ("k=t}", "k=t+1}"),
    ),
    "time from 1": (
        rf"""$J(\theta) = E[\sum_{{t=1}}^T \gamma^{{t-1}} r_t]$
        $$\nabla J(\theta) = E[\sum_{{t=1}}^T {SCORE} \sum_{{t'=t}}^T \gamma^{{t'-1}} r_{{t'}}]$$""",
        ("^{t'-1}", "^{t'-t}"),
    ),
    "capitals, a series and R_{t+1}": (
        r"""$G_t \doteq R_{t+1} + \gamma R_{t+2} + \cdots + \gamma^{T-t-1} R_T$ and $J(\theta) \doteq E_\pi[G_0]$.
        $$G_t = R_{t+1} + \gamma G_{t+1}$$
        $$\nabla J(\theta) = E_\pi[\sum_{t=0}^{T-1} \gamma^t G_t \frac{\nabla \pi(A_t|S_t,\theta)}{\pi(A_t|S_t,\theta)}]$$""",
        (r"\gamma^t G_t", "G_t"),
    ),
    "policy with a comma": (
        r"$$\sum_{a \in A} \pi_\theta(s,a) \nabla_\theta \log \pi_\theta(s,a) b(s) = b(s) \nabla_\theta \sum_a \pi_\theta(s,a) = 0$$",
        (r"\nabla_\theta \log \pi_\theta(s,a) b(s) = b(s)", r"\nabla_\theta \log \pi_\theta(s,a) b(s) = 1 + b(s)"),
    ),
    "partial derivatives": (
        r"""$$\frac{\partial}{\partial \theta} \sum_a \pi(a|s) Q^\pi(s,a) = \sum_a \left[
        \frac{\partial \pi(a|s)}{\partial \theta} Q^\pi(s,a) + \pi(a|s) \frac{\partial}{\partial\theta} Q^\pi(s,a) \right]$$""",
        (r"+ \pi(a|s) \frac", r"+ \frac"),
    ),
    "Bellman equation with R(s, a, s')": (
        DISCOUNTED + r"$$V^\pi(s) = \sum_a \pi(a|s) \sum_{s'} P(s'|s,a) [R(s,a,s') + \gamma V^\pi(s')]$$",
        (r"+ \gamma V", r"+ \gamma^2 V"),
    ),
    "means over letters": (
        DISCOUNTED
        + r"""$$Q^\pi(s,a) = r(s,a) + \gamma \mathbb{E}_{s' \sim P(\cdot|s,a)} \mathbb{E}_{a' \sim \pi(\cdot|s')}[Q^\pi(s',a')]$$""",
        (r"r(s,a) + \gamma", r"r(s,a) - \gamma"),
    ),
    "normalised visits": (
        DISCOUNTED
        + r"""$d^\pi(s) = (1-\gamma) \sum_{t=0}^\infty \gamma^t \Pr(s_t = s \mid \pi)$
        $$\nabla J(\theta) = \frac{1}{1-\gamma} \mathbb{E}_{s \sim d^\pi} \mathbb{E}_{a \sim \pi_\theta(\cdot|s)}
        [\nabla \log \pi_\theta(a|s) Q^\pi(s,a)]$$""",
        (r"\frac{1}{1-\gamma}", ""),
    ),
    "the advantage has mean 0": (
        DISCOUNTED + r"$A^\pi(s,a) = Q^\pi(s,a) - V^\pi(s)$ $$\mathbb{E}_{a \sim \pi}[A^\pi(s,a)] = 0$$",
        ("- V^", "+ V^"),
    ),
    "performance difference": (
        DISCOUNTED
        + r"""$A^\pi(s,a) = Q^\pi(s,a) - V^\pi(s)$
        $$J(\theta') - J(\theta) = E_{\tau \sim p_{\theta'}(\tau)}[\sum_{t=0}^\infty \gamma^t A^{\pi_\theta}(s_t,a_t)]$$""",
        (r"p_{\theta'}", r"p_{\theta}"),
    ),
    "gradient in a second parameter": (
        r"""$J(\theta) = E_{\tau \sim p_\theta(\tau)}[r(\tau)]$, $r(\tau) = \sum_{t=1}^T r(s_t,a_t)$
        $$\nabla_{\theta'} J(\theta') = E_{\tau\sim p_\theta(\tau)}[\frac{\nabla_{\theta'} p_{\theta'}(\tau)}{p_\theta(\tau)} r(\tau)]
        = E_{\tau \sim p_\theta(\tau)}[\prod_{t=1}^T \frac{\pi_{\theta'}(a_t|s_t)}{\pi_\theta(a_t|s_t)}
        \sum_{t=1}^T \nabla_{\theta'} \log \pi_{\theta'}(a_t|s_t) r(\tau)]$$""",
        (r"\prod_{t=1}^T", r"\prod_{t=2}^T"),
    ),
    "gradient at the old parameters": (
        r"""$$\left. \nabla_\theta \frac{\pi_\theta(a|s)}{\pi_{\theta_\text{old}}(a|s)} \right|_{\theta = \theta_\text{old}}
        = \nabla_\theta \log \pi_\theta(a|s)$$""",
        (r"\nabla_\theta \log", r"2 \nabla_\theta \log"),
    ),
    "batch of episodes": (
        r"""$$\frac{1}{N} \sum_{i=1}^N \nabla_\theta \log p_\theta(\tau^{(i)}) R(\tau^{(i)})
        = \frac{1}{N} \sum_{i=1}^N \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t^{(i)}|s_t^{(i)}) R(\tau^{(i)})$$""",
        (r"= \frac{1}{N}", r"= \frac{1}{N-1}"),
    ),
    "leave one out": (
        r"$$\frac{K}{K-1} (R_i - \frac{1}{K} \sum_{j=1}^K R_j) = R_i - \frac{1}{K-1} \sum_{j=1, j \neq i}^K R_j$$",
        (r"- \frac{1}{K-1}", r"- \frac{1}{K}"),
    ),
    "one response to a prompt": (
        r"""$$\nabla_\theta \mathbb{E}_{y \sim \pi_\theta(\cdot \mid x)}[r(x,y)]
        = \sum_y \nabla_\theta \pi_\theta(y \mid x) r(x,y)
        = \mathbb{E}_{y \sim \pi_\theta(\cdot \mid x)}[r(x,y) \nabla_\theta \log \pi_\theta(y \mid x)]$$""",
        (r"\nabla_\theta \log", r"\nabla_\theta"),
    ),
    "entropy and divergence": (
        r"""$$D_{\mathrm{KL}}(\pi_\theta(\cdot|s) \| \pi_{\text{ref}}(\cdot|s)) + \mathcal{H}(\pi_\theta(\cdot|s))
        = - \sum_a \pi_\theta(a|s) \log \pi_{\text{ref}}(a|s)$$""",
        (r"+ \mathcal", r"- \mathcal"),
    ),
    "Fisher information": (
        r"""$$E_{a \sim \pi_\theta}[\nabla \log \pi_\theta(a|s) (\nabla \log \pi_\theta(a|s))^\top]
        = -E_{a \sim \pi_\theta}[\nabla^2 \log \pi_\theta(a|s)]$$""",
        ("= -E", "= E"),
    ),
    "marginals": (
        rf"""$$E_{{\tau}}[{SCORE} r(s_t,a_t)] = \sum_{{s_t}} p_\theta(s_t) \sum_{{a_t}} \nabla_\theta \pi_\theta(a_t|s_t) r(s_t,a_t)$$""",
        (r"p_\theta(s_t) \sum", r"\sum"),
    ),
    "slices": (
        rf"""For any function $b$,
        $$E_{{s_{{0:T}}, a_{{0:T-1}}}}[{SCORE} b(s_t)]
        = E_{{s_{{0:t}}, a_{{0:t-1}}}}[b(s_t) E_{{s_{{t+1:T}}, a_{{t:T-1}}}}[{SCORE}]] = 0$$""",
        (f"{SCORE} b(s_t)", f"{SCORE} b(a_t)"),
    ),
    "condition in the margin": (
        rf"$$E[{SCORE} r_k] = 0 \quad \text{{for }} k < t$$ $R = \sum_{{t=0}}^{{T-1}} r_t$",
        ("k < t", r"k \le t"),
    ),
    "condition in plain prose": (
        rf"$R = \sum_{{t=0}}^{{T-1}} r_t$. Bei k < t gilt $$E[{SCORE} r_k] = 0$$",
        ("k < t", "k > t"),
    ),
    "Unicode": ("$$𝔼[∑_{t=0}^{T−1} ∇_θ log π_θ(aₜ|sₜ)] = 0$$", ("∇_θ log", "∇_θ")),
    "decorations": (
        rf"""$r_t = r(s_t, a_t)$ $$\begin{{aligned}} E[\color{{red}}{{{SCORE}}} (r_t - b(s_t))]
        &\overset{{(a)}}{{=}} \underbrace{{E[{SCORE} r_t]}}_{{= g}} \\ &\quad - \cancelto{{0}}{{E[{SCORE} b(s_t)]}} && \text{{linearity}} \\[2pt]
        &= \boxed{{E\bigl[{SCORE} r_t\bigr]}} \tag{{3}} \end{{aligned}}$$""",
        (r"r_t\bigr]", r"r_t^2\bigr]"),
    ),
    "a chain across prose": (
        rf"""$$E[\nabla_\theta \log p_\theta(\tau)]$$

        which is

        $$= E[\sum_t {SCORE}]$$

        and so

        $$= 0$$""",
        (r"\sum_t \nabla_\theta \log", r"\sum_t \nabla_\theta"),
    ),
    "a definition after its use": (
        rf"""$$\nabla J(\theta) = E[\sum_{{t=0}}^{{T}} {SCORE} \Psi_t]$$
        where $\Psi_t = \sum_{{l=t}}^{{T}} r_l$ and $J(\theta) = E[\sum_{{t=0}}^T r_t]$.""",
        ("l=t}", "l=t+1}"),
    ),
    "telescoping errors": (
        r"""Let $\delta_t = r_t + \gamma V^\pi(s_{t+1}) - V^\pi(s_t)$. Then
        $$\sum_{l=0}^{T-t-1} \gamma^l \delta_{t+l} = \sum_{l=0}^{T-t-1} \gamma^l r_{t+l} - V^\pi(s_t)$$""",
        (r"r_{t+l} - V", r"r_{t+l} + V"),
    ),
    "the next step, without a law": (
        DISCOUNTED
        + r"""$$Q^\pi(s_t,a_t) = r(s_t,a_t) + \gamma E_{s_{t+1}}[V^\pi(s_{t+1})]
        = r(s_t,a_t) + \gamma E_{s_{t+1}, a_{t+1}}[Q^\pi(s_{t+1}, a_{t+1})]$$""",
        (r"\gamma E_{s_{t+1}}[", r"2 \gamma E_{s_{t+1}}["),
    ),
    "conditions as events": (
        r"""$G_t = R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \dots = \sum_{k=0}^\infty \gamma^k R_{t+k+1}$
        $$v_\pi(s) = E_\pi[G_t \mid S_t = s] = E_\pi[R_{t+1} + \gamma v_\pi(S_{t+1}) \mid S_t = s]
        = \sum_a \pi(a|s) \sum_{s'} \sum_r p(s', r \mid s, a) [r + \gamma v_\pi(s')]$$""",
        (r"[r + \gamma", r"[2 r + \gamma"),
    ),
    "ratios over a slice": (
        r"""$\rho_{t:h} = \prod_{k=t}^{h} \frac{\pi(A_k|S_k)}{\mu(A_k|S_k)}$
        $$E_\pi[\sum_{t=0}^{T-1} R_{t+1}] = E_\mu[\sum_{t=0}^{T-1} \rho_{0:t} R_{t+1}]$$""",
        (r"\rho_{0:t}", r"\rho_{t:t}"),
    ),
    "an absolute value": (r"$$E|r_t|^2 = E[r_t^2]$$", ("E|r_t|^2", "E|r_t| r_t")),
    "derivative in the baseline": (
        r"""<!-- symbpg: g, b are any function -->
        $$\frac{d}{db} E[g(\tau)^2 (R(\tau) - b)^2] = -2 E[g(\tau)^2 R(\tau)] + 2 b E[g(\tau)^2]$$""",
        ("+ 2 b", "+ b"),
    ),
}


@pytest.mark.parametrize("habit", CONVENTIONS)
def test_a_correct_derivation_is_proved(habit, steps_of):
    steps = [step for step in steps_of(CONVENTIONS[habit][0]) if step.status != "definition"]
    assert {step.status for step in steps} == {"proved"}, [step.message for step in steps if not step]


@pytest.mark.parametrize("habit", CONVENTIONS)
def test_a_slip_is_refuted(habit, steps_of):
    text, (right, wrong) = CONVENTIONS[habit]
    assert right in text
    steps = steps_of(text.replace(right, wrong))
    assert "refuted" in {step.status for step in steps}, [step.message for step in steps]
