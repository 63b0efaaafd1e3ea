"""A recipe in words."""

import math
from collections.abc import Iterator
from dataclasses import replace

from symbpg.auditing.formulas.recipe import (
    OPEN,
    Advantage,
    ExtraTerm,
    ImportanceRatio,
    Normaliser,
    Recipe,
    Response,
    Window,
)

RETURNS = {
    "to_go": "reward-to-go",
    "total": "the episode's return",
    "own": "the step's own reward",
    "gae": "GAE at λ = {lam:g} with the critic `values`",
    "true_gae": "GAE at λ = {lam:g} with the true critic",
    "mean_to_go": "the mean of all steps' returns (did two shapes broadcast?)",
}
BASELINES = {
    "mean": "the group's mean",
    "others": "the mean of the others",
    "by_length": "the group's mean by length",
    "batch_mean": "the batch's mean",
    "batch_others": "the mean of the batch's others",
    "by_step": "the mean of the episodes still running",
    "by_energy": "the group's mean by squared scores",
    "best_other": "the second best, for the best alone",
    "critic": "the critic",
    "true_critic": "the true critic",
    "first_critic": "the critic of the start",
    "mean_critic": "the mean of all steps' values (did two shapes broadcast?)",
}
POPULATIONS = {"batch": "the batch's episodes", "steps": "the batch's steps", "cells": "the batch and its padding"}
SPREADS = {
    "group": "the group's deviation",
    "batch": "the batch's deviation",
    "mean": "the group's mean",
    "nonzero": "the share of returns that are not 0",
}
AVERAGES = {
    "sequence": "the division by the length",
    "steps": "the mean over steps",
    "group_steps": "the mean over each group's steps",
    "horizon": "the division by T",
    "length": "the weighting by the length",
}
LEVELS = {
    "token": "each step's own importance ratio",
    "mean": "the geometric mean of the episode's ratios",
    "clipped_mean": "the geometric mean of the episode's clipped ratios",
    "product": "the product of the episode's ratios",
    "prefix": "the product of the ratios so far",
}
TERMS = {
    "k1": "the log-probability as a loss, as in k1",
    "k2": "the KL loss k2",
    "k3": "the KL loss k3",
    "abs": "the KL loss |k1|",
    "entropy_reward": "log-probabilities as a cost",
    "entropy": "the entropy as a loss",
    "reverse_kl": "the reverse KL as a loss",
    "forward_kl": "the forward KL as a loss",
}


def describe(recipe: Recipe) -> str:
    """A phrase that follows "The mean update"."""
    phrase = _grpo(recipe) or f"weighs each score by {', '.join(_advantage(recipe.advantage))}"
    is_said = recipe.average.over == "sum" or phrase.endswith("by the length")
    clauses = [
        *map(describe_ratio, recipe.ratios),
        *["each episode's mean weight"] * recipe.is_pooled,
        *([] if is_said else [AVERAGES[recipe.average.over]]),
        *[f"the factor {recipe.scale:g}"] * (recipe.scale != 1),
        *map(_term, recipe.terms),
    ]
    return "; with ".join([phrase, *clauses])


def _grpo(recipe: Recipe) -> str | None:
    spread = recipe.advantage.spread
    plain = Advantage("total", recipe.advantage.discount, baseline="mean", spread=spread)
    if recipe.advantage != plain or not spread or spread.over != "group":
        return None
    by_length = " and by the length" * (recipe.average.over == "sequence")
    return f"is GRPO's, with returns divided by {_spread(spread)}{by_length}"


def _advantage(parts: Advantage) -> Iterator[str]:
    yield RETURNS[parts.returns].format(lam=parts.lam)
    if parts.steps:
        yield f"cut off after {parts.steps} steps"
    if parts.discount not in (None, 1):
        yield f"discounted by {parts.discount:g}"
    if parts.baseline != "none":
        yield f"less {BASELINES[parts.baseline]}"
    if parts.spread:
        yield f"divided by {_spread(parts.spread)}"
    if parts.penalty:
        yield f"with {parts.penalty.weight:g} {parts.penalty.estimate} taken from each reward"
    if parts.whitening:
        verb = "whitened" if parts.whitening.spread else "centred"
        yield f"{verb} over {POPULATIONS[parts.whitening.over]}"
    if parts.clip != OPEN:
        yield f"the {parts.clip_stage.replace('whitened', 'result')} clipped to {_window(parts.clip)}"


def _spread(spread: Normaliser) -> str:
    return SPREADS[spread.over] + (f" plus {spread.outside:g}".replace("e-0", "e-") if spread.outside else "")


def _term(term: ExtraTerm) -> str:
    return f"{term.weight:g} times {TERMS[term.kind]}"


def _window(window: Window) -> str:
    return f"[{window.low:g}, {window.high:g}]".replace("inf", "∞")


def describe_ratio(ratio: ImportanceRatio) -> str:
    """For instance "each step's own importance ratio, dropped above 1.2 if Â > 0 and below 0.8 if Â < 0"."""
    level = LEVELS[ratio.level] + " to the sampler" * (ratio.under == "sampler")
    if ratio.positive == ratio.negative:
        return ", ".join(filter(None, [level, _response(ratio.positive)]))
    sides = [(_response(ratio.positive), "Â > 0"), (_response(ratio.negative), "Â < 0")]
    text = ", ".join([level, *(f"{words} if {case}" for words, case in sides if words)])
    return text + " (the reverse of PPO's clip: is max taken for min?)" * _is_reversed(ratio)


def _is_reversed(ratio: ImportanceRatio) -> bool:
    """PPO stops a good action from growing likelier, and a bad one from growing rarer."""
    good, bad = ratio.positive.window, ratio.negative.window
    return good.low > bad.low and bad.high < good.high


def _response(response: Response) -> str:
    if response.gate:
        constants = ", ".join(f"{number:g}" for number in response.gate)
        return ", ".join(filter(None, [f"gated smoothly by {constants}", _response(replace(response, gate=()))]))
    edges = zip(("below", "above"), response.window, (response.holds_low, response.holds_high), strict=True)
    return " and ".join(
        f"{'held' if holds else 'dropped'} {side} {f'e^{edge:g}' if edge == round(edge) else f'{math.exp(edge):g}'}"
        for side, edge, holds in edges
        if math.isfinite(edge)
    )
