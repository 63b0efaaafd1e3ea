"""Times each feature at its usual size and at ten times that: `python benchmarks/features.py [WORD]`.

With a word, only the rows that have it in their name are run. Each Python call runs once in a fork of this process, so
that it finds nothing remembered and imports do not count. Its time is CPU time. A command's is wall time, the best of
three runs.
"""

import importlib
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from documents import paper
from timing import best_of

from symbpg import (
    Derivation,
    Softmax,
    analyse_loss,
    analyse_update,
    audit,
    best_baseline,
    check,
    check_document,
    compare_estimators,
    cross_check,
    evaluate,
    is_gradient,
    sample,
    unbiased_advantage,
)
from symbpg import estimators as e
from symbpg.errors import LimitError
from symbpg.models import bandit, chain, random_mdp
from symbpg.notation import *
from symbpg.training import train

LONGEST_WAIT = 60
update = e.reward_to_go()
undiscounted = e.policy_gradient(G(t), outer_discount=False)
tabular = Eq(T, oo), Eq(pi, softmax(lambda u, x: theta[x, u]))
slope = visitation(x) * pi(u, x) * A(x, u) / (1 - gamma)
distance = Sum(Abs(pi(u, x) - mu(u, x)), (u, Actions))
divergence = Sum(pi(u, x) * log(pi(u, x) / mu(u, x)), (u, Actions))
table = {"REINFORCE": e.reinforce(), "reward-to-go": update, "critic": e.actor_critic()}
v = Function("v")

FOR_EVERY_MODEL = {
    "prove the policy gradient theorem": lambda: check(grad(J), E(update)),
    "prove GAE unbiased with the true critic": lambda: check(grad(J), E(e.gae(V))),
    "prove the Hessian's formula": lambda: check(grad(grad(J)), grad(E(update))),
    "the same, with its steps": lambda: check(grad(grad(J)), grad(E(update))).steps,
    "prove the tabular softmax gradient": lambda: check(grad(J, theta[x, u]), slope, where=tabular),
    "prove Pinsker's inequality": lambda: check(distance**2 / 2, divergence, relation="<="),
    "refute it with another constant": lambda: check(distance**2, divergence, relation="<="),
    "refute a dropped discount": lambda: check(grad(J), E(undiscounted)),
    "the same, with its findings": lambda: str(check(grad(J), E(undiscounted))),
    "refute GRPO, with its findings": lambda: str(check(grad(J), E(e.grpo()))),
    "name what k3 optimises": lambda: str(analyse_loss(e.kl_loss(e.k3))),
    "name GRPO's weight on a pass rate": lambda: str(analyse_update(e.grpo(0, average="sum"), where=binary(G(0)))),
}


def dense(states, actions, horizon, gamma=0.9):
    logits = np.random.default_rng(0).normal(size=(states, actions))
    return random_mdp(states, actions, horizon=horizon, gamma=gamma, policy=Softmax(logits))


def off_policy(model):
    return model.bind(mu=np.full((model.state_count, model.action_count), 1 / model.action_count), v=1)


ON_ONE_MODEL = {
    "evaluate the gradient": lambda on: np.asarray(evaluate(grad(J), on=on)),
    "evaluate the variance": lambda on: np.asarray(evaluate(Var(update), on=on)),
    "evaluate the optimal value": lambda on: float(evaluate(optimal_V(0, 0), on=on)),
    "check a true claim": lambda on: check(grad(J), E(update), on=on),
    "refute a false one": lambda on: check(grad(J), E(undiscounted), on=on),
    "the same, with its findings": lambda on: str(check(grad(J), E(undiscounted), on=on)),
    "check a bound": lambda on: check(Var(update), Var(e.reinforce()), relation="<=", on=on),
    "cross-check with 100,000 episodes": lambda on: cross_check(update, on=on, episodes=100_000),
    "compare three estimators": lambda on: str(compare_estimators(table, on=on)),
    "find the best baseline": lambda on: str(best_baseline(on=on)),
    "ask whether an update is a gradient": lambda on: is_gradient(undiscounted, on=on),
    "train for 200 updates": lambda on: train(update, on=on, learning_rate=0.1, updates=200),
}


def group(returns, size):
    return off_policy(bandit(returns, gamma=1, policy=Softmax([np.linspace(0, 0.3, len(returns))]))).bind(N=size)


def clipped_loss_on_a_chain(size):
    model = off_policy(chain(3, horizon=4, gamma=0.9, policy=Softmax(np.zeros((3, 2))))).bind(N=size)
    return np.asarray(evaluate(Var(grad(e.grpo_loss()), under=mu), on=model))


def batch_deviation(size):
    def mean(value):
        return Sum(prompt(m, Sum(rollout(i, value), (i, 0, N - 1))), (m, 0, M - 1)) / (M * N)

    return float(evaluate(E(sqrt(mean(G(0) ** 2) - mean(G(0)) ** 2)), on=group([0, 1, 3], size).bind(M=2)))


def numpy_gae(rewards, values, terminated, gamma):
    carry, columns = 0, []
    for step in reversed(range(rewards.shape[1])):
        carry = rewards[:, step] + gamma * ~terminated[:, step] * (values[:, step + 1] + 0.95 * carry) - values[:, step]
        columns.append(carry)
    return np.stack(columns[::-1], 1)


def long_derivation(steps):
    derivation = Derivation("Baselines", grad(J))
    for scale in range(steps):
        derivation.step(E(e.policy_gradient(G(t) - scale * v(s[t]))))
    return str(derivation.check())


def read_paper(pages):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "paper.tex").write_text(paper(pages), encoding="utf-8")
        return [step.status for result in check_document(Path(folder, "paper.tex")) for step in result.steps]


BY_SIZE = {
    "refute a dropped discount, given T": (100, lambda n: check(grad(J), E(undiscounted), where=Eq(T, n))),
    "prove the theorem, given T": (100, lambda n: check(grad(J), E(update), where=Eq(T, n))),
    "prove RLOO unbiased, given N": (8, lambda n: check(grad(J), E(e.rloo()), where=Eq(N, n))),
    "check a derivation of so many steps": (5, long_derivation),
    "check a paper of so many pages": (5, read_paper),
    "print J in γ on a softmax model, by T": (5, lambda n: str(evaluate(J, on=dense(3, 2, n, gamma)))),
    "build a dense model, by states": (10, lambda n: dense(n, 4, 5)),
    "sample V-trace on 10,000 episodes, by T": (
        128,
        lambda n: sample(E(e.v_trace(v), under=mu), on=off_policy(dense(5, 2, n)), episodes=10_000),
    ),
    "GRPO's variance with 3 returns, by N": (8, lambda n: np.asarray(evaluate(Var(e.grpo()), on=group([0, 1, 3], n)))),
    "the variance of its clipped loss on a chain, by N": (6, clipped_loss_on_a_chain),
    "the deviation of a batch with 3 returns, by N": (6, batch_deviation),
    "an advantage for pass@k, by k": (2, lambda n: str(unbiased_advantage(lambda p: 1 - (1 - p) ** n))),
    "audit GAE in NumPy, by group": (1, lambda n: str(audit(numpy_gae, group=n))),
}
COMMANDS = (
    "--help",
    "claim E(score(t))==0",
    "check derivation.py",
    "render derivation.py -o out.html",
    "render derivation.py -o out.pdf",
    "declare 5-pages.tex",
    "declare 50-pages.tex",
    "check 5-pages.tex",
    "check 50-pages.tex",
    "render 5-pages.tex -o out.html",
)


def cpu_time(work, *arguments):
    def run(answers):
        start, remark = time.process_time(), ""
        try:
            if getattr(work(*arguments), "status", None) == "undecided":
                remark = " (undecided)"
        except LimitError:
            remark = " (refused)"
        answers.put(f"{time.process_time() - start:.2g} s{remark}")

    context = multiprocessing.get_context("fork")
    child = context.Process(target=run, args=(answers := context.SimpleQueue(),))
    child.start()
    child.join(LONGEST_WAIT)
    child.kill()
    return "no answer" if answers.empty() else answers.get()


def rows():
    for name, work in FOR_EVERY_MODEL.items():
        yield name, [partial(cpu_time, work)]
    models = dense(3, 2, 5), dense(30, 4, 50)
    for name, work in ON_ONE_MODEL.items():
        yield f"on a model, {name}", [partial(cpu_time, work, model) for model in models]
    for name, (size, work) in BY_SIZE.items():
        yield f"{name} ({size}, {10 * size})", [partial(cpu_time, work, each) for each in (size, 10 * size)]
    with tempfile.TemporaryDirectory() as folder:
        run_command("init", folder)
        for pages in 5, 50:
            Path(folder, f"{pages}-pages.tex").write_text(paper(pages), encoding="utf-8")
        for command in COMMANDS:
            if shutil.which("pdflatex") or not command.endswith(".pdf"):
                yield f"symbpg {command}", [partial(wall_time, command, folder)]


def run_command(command, folder):
    arguments = [sys.executable, "-m", "symbpg", *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr


def wall_time(command, folder):
    return f"{best_of(3, partial(run_command, command, folder)).seconds:.2g} s"


if __name__ == "__main__":
    for library in "z3", "scipy.sparse.linalg", "scipy.special":
        importlib.import_module(library)
    for name, timers in rows():
        if "".join(sys.argv[1:]) in name:
            print(f"| {name} | {' | '.join(timer() for timer in timers)} |", flush=True)
