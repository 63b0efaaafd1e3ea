"""Policies, dynamics and state distributions, told apart by their arguments."""

from dataclasses import replace
from typing import Any

import sympy

from symbpg.notation import Eq, P, Pr, Sum, T, a, gamma, p0, pi, s, stationary, t, theta, visitation
from symbpg.notation.episode import ActionAt, StateAt
from symbpg.notation.variables import StateSymbol, fresh
from symbpg.reader.meaning.declarations import Convention, Kind
from symbpg.reader.meaning.glossary import VALUES
from symbpg.reader.meaning.vocabulary import GENERIC, PROBABILITIES, Use
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.syntax import Node
from symbpg.reader.translation.context import NeedsEndlessTimeError, Scope
from symbpg.reader.translation.episodes import places
from symbpg.reader.translation.episodes.placeholders import AFTER_START, WHOLE, Chance, Weight
from symbpg.reader.translation.symbols import quantities

DISTRIBUTIONS: tuple[Kind, ...] = (
    "the discounted distribution",
    "the discounted visits",
    "the stationary distribution",
    "the start distribution",
)
CONTEXT = StateSymbol("context")
"""A lemma about x ~ p(x) is one about the action in any one state."""


def policy_of(use: Use, scope: Scope) -> Any:
    """The policy that a probability belongs to."""
    if use.policies and use.label:
        raise UnreadableError(f"the script `{use.label}` of `{use.typed}` is not understood")
    if (kind := scope.setting.kind(use)) in ("the policy", "a fixed policy") and not any(use.policies):
        scope.context.record.declared[scope.setting.used(use)] = None
        return scope.policy(use.policies if kind == "the policy" else [use.name])
    owner = scope.vocabulary.owner(use)
    if owner == use.name and owner not in (r"\mu", r"\beta") and "pi" not in owner:
        scope.context.assume(f"{use.name} is a fixed policy", f"{use.name} is the policy")
    return scope.policy(use.policies if any(use.policies) else [owner])


def probability(use: Use, scope: Scope) -> Any | None:
    """None if `use` is no probability."""
    subjects, given = (tuple(map(scope.vocabulary.sort, items)) for items in (use.arguments, use.given))
    if (subjects, given) == (("action",), ("state",)):
        state = places.variable(use.given[0], replace(scope, sees_observations=True))
        return acting(use, scope)(places.variable(use.arguments[0], scope), state)
    is_policy = r"\pi" in use.name or (use.title == "b" and scope.vocabulary.has_policy_b)
    if sorted(subjects) == ["action", "state"] and not given:
        may_be_the_policy = use.name in GENERIC and any(use.policies) and not scope.context.standalone
        if is_policy or (may_be_the_policy and scope.context.follows(Convention.JOINT, by_default=False)):
            return _policy_with_comma(use, scope)
    if use.name.rstrip("'") not in (*PROBABILITIES, "T") or not (subjects or use.takes_episode):
        return None
    if use.takes_episode or places.is_stretch(use.arguments, scope):
        return _weight(use, scope)
    if subjects == ("action",) and not given and not use.arguments[0].sub and use.name in (r"\pi", r"\mu"):
        return acting(use, scope)(*(places.variable(item, scope) for item in (use.arguments[0], Node("name", "s"))))
    if subjects == ("sample",) and not given:
        return _of_a_sample(use, scope)
    if subjects[0] == "event" and use.arguments[0].signs == (r"\to",):
        return _passage(use, scope)
    if subjects == ("state",) and use.name == r"\eta" and not use.policies and not scope.context.is_discounted():
        return None
    if subjects == ("state",) and not given and use.name != r"\pi":
        return _state_probability(use, scope)
    if use.name in (*GENERIC, "T") and not use.label:
        return _general(use, scope, subjects)
    return None


def _of_a_sample(use: Use, scope: Scope) -> Any:
    policy = policy_of(use, scope)
    if use.typed and policy == pi:
        scope.context.identify(use.name, "the law that depends on θ")
    return policy(places.variable(use.arguments[0], scope), CONTEXT)


def acting(use: Use, scope: Scope) -> Any:
    """The policy whose chance of an action `use` is."""
    if (
        len(use.times) == 1
        and not use.policies
        and is_an_iterate(name := Node("name", use.name, sub=use.times[0]), scope)
    ):
        use = replace(use, times=(), policies=(scope.vocabulary.policy(name) or "",))
    if use.times:
        raise UnreadableError(f"`{use.typed}` changes with time or iteration; only stationary policies are checked")
    policy = policy_of(use, scope)
    if any(use.policies) and use.name not in GENERIC and use.typed:
        scope.context.identify(use.name, f"the policy with the parameters `{scope.policy_name(use.policies)}`")
    return policy


def is_an_iterate(policy: Node, scope: Scope) -> bool:
    """Whether the k of π_k counts updates, as it is no variable's time and no sum runs over it."""
    use, vocabulary = scope.vocabulary.use(policy), scope.vocabulary
    if use.name != r"\pi" or not (use.times or use.power) or use.policies or scope.context.standalone:
        return False
    uses = (other for side in scope.context.sides for other in vocabulary.uses(side))
    timed = (other for other in uses if other.name in (*VALUES, *vocabulary.states, *vocabulary.actions))
    times = {node.letter for other in timed for time in other.times for node in time.walk()} - {""}
    return not policy.mentions("t", "h", *times, *scope.bound)


def start_name(use: Use, scope: Scope) -> str:
    """ρ_0 is ρ, but ρ_2 is another."""
    others = (f"_{time}" for time in use.times if str(time) not in ("0", str(scope.context.clock.first)))
    return ("p" if use.title in GENERIC else use.title) + "".join(others)


def start_distribution(name: str, scope: Scope) -> Any:
    """p_0, which the step calls `name`."""
    scope.context.identify(name, "the start distribution")
    return p0


def _policy_with_comma(use: Use, scope: Scope) -> Any:
    action, state = (places.variable(item, scope) for item in sorted(use.arguments, key=scope.vocabulary.sort))
    policy = acting(use, scope)
    if scope.setting.kind(use) == "the policy" or scope.context.follows(Convention.JOINT):
        return policy(action, state)
    if isinstance(state, StateAt):
        return policy(action, state) * Chance(policy, sympy.Tuple(state), sympy.Tuple())
    return policy(action, state) * sympy.Function("d")(theta, state)


def _weight(use: Use, scope: Scope) -> Any:
    scope.context.settle_clock()
    span = WHOLE if use.takes_episode else places.stretch(use.arguments, scope)
    given = (
        tuple(item.lhs if isinstance(item, Eq) else item for item in places.conditions(use.given, scope))
        if use.takes_episode
        else ()
    )
    if use.takes_episode and (use.arguments or given not in ((), (s[0],))):
        raise UnreadableError(f"`{use.typed}` is read only as the probability of a whole episode, or given s_0")
    span = AFTER_START if use.takes_episode and use.given else span
    if (
        not given
        and (use.given or span.low != 0)
        and not (use.given and places.stretch(use.given, scope).high == span.low - 1)
    ):
        raise UnreadableError(f"in `{use.typed}`, what is given does not end where the slice starts")
    if use.times:
        raise UnreadableError(f"the subscript of `{use.typed}` names no policy")
    policy = policy_of(use, scope)
    is_generic = use.name in GENERIC and not use.policies
    if is_generic and scope.context.other_policies:
        scope.context.guess(f"`{use.typed}` does not say which policy acts")
    return Weight(policy, span.low, span.high)


def _passage(use: Use, scope: Scope) -> Any:
    """ρ(s → x, k), the probability of going from s to x in k steps."""
    if len(use.arguments) != 2:
        raise UnreadableError(f"`{use.typed}` does not give a number of steps")
    start, end = (places.variable(state, scope) for state in use.arguments[0].parts)
    count = use.arguments[1]
    steps = scope.lower(count.parts[-1] if count.kind == "relation" else count)
    policy = policy_of(use, scope)
    return Pr(Eq(s[steps], end), given=start if start == s[0] else Eq(s[0], start), under=policy)


def _state_probability(use: Use, scope: Scope) -> Any:
    state = places.variable(use.arguments[0], scope)
    clock = scope.context.clock
    is_first = bool(use.times) and str(use.times[0]) in ("0", str(clock.first), *["1"] * (not use.policies))
    if is_first or (state in (s[0], s[-1]) and not use.policies):
        return start_distribution(start_name(use, scope), scope)(s[0] if state == s[-1] else state)
    if use.times:
        event = Eq(s[places.time_of(use, scope)], state)
        return Chance(scope.policy(use.policies), sympy.Tuple(state if event.lhs == state else event), sympy.Tuple())
    if isinstance(state, StateAt) and use.name in GENERIC:
        return p0(state) if state == s[0] else Chance(policy_of(use, scope), sympy.Tuple(state), sympy.Tuple())
    if any(use.arguments[0].letter == prompt for prompt, _ in scope.vocabulary.answers) and not use.policies:
        return p0(state)
    if state == s[0] or (state == s[1] and clock.first == 0 and not use.policies):
        raise UnreadableError(f"`{use.typed}` may be the start distribution")
    return state_distribution(use, scope)


def state_distribution(use: Use, scope: Scope, kind: Kind | None = None) -> Any:
    if len(use.arguments) != 1:
        raise UnreadableError(f"`{use.typed}` is not a distribution over states")
    # The μ of d^π_μ and the s of d^π_s say where episodes start.
    starts = [r"\mu"] if r"\mu" in use.policies and use.policies[1:] else []
    if use.label in scope.vocabulary.states or use.given:
        raise UnreadableError(f"`{use.typed}` is read only for episodes that start as usual; write it as a sum")
    context, policy = scope.context, scope.policy([name for name in use.policies if name not in starts])
    for name in starts or [use.label] * (bool(use.policies) and use.label not in ("", r"\gamma")):
        start_distribution(name, scope)
    state = places.variable(use.arguments[0], scope)
    if context.standalone and kind is None:
        kind = DISTRIBUTIONS[0] if use.label == r"\gamma" else DISTRIBUTIONS[2]
    if kind is None and not use.policies and context.spellings.get("the start distribution") == use.title:
        kind = "the start distribution"
    if kind is None:
        return _undefined_distribution(use, scope, policy)
    if kind == "the start distribution":
        return p0(state)
    if kind == "the stationary distribution":
        return stationary(state, under=policy)
    if not context.clock.endless and not context.standalone:
        raise NeedsEndlessTimeError
    if policy == pi and kind == "the discounted distribution":
        return visitation(state)
    if isinstance(state, StateAt):
        raise UnreadableError(f"`{use.typed}` is read only of a state that has no time")
    time = fresh(t, state)
    visits = Sum(gamma**time * Chance(policy, sympy.Tuple(Eq(s[time], state)), sympy.Tuple()), (time, 0, T - 1))

    return visits if kind == "the discounted visits" else (1 - gamma) * visits


def _undefined_distribution(use: Use, scope: Scope, policy: Any) -> Any:
    """What holds for any weights holds for these. Otherwise the usual discounted distribution is the likeliest."""
    context = scope.context
    if context.is_general:
        context.leave_out(is_remote=False)
        return quantities.anything(replace(use, policies=(scope.policy_name(use.policies),), label=""), scope)
    # Visits do not sum to 1, so a mean that names no law is not over them.
    kinds = [kind for kind in DISTRIBUTIONS[: 3 if use.policies else 4] if use.typed or kind != DISTRIBUTIONS[1]]
    name = replace(use, policies=()).title
    context.assume(*(f"{name} is {kind}" for kind in kinds))
    return state_distribution(use, scope, kinds[0])


def _general(use: Use, scope: Scope, sorts: tuple[str, ...]) -> Any:
    arguments = use.arguments
    if sorts == ("state", "action", "state") and not use.given and not arguments[0].sub:
        state, action, following = places.conditions(arguments, scope)
        return P(following, state, action)
    rewards = [item for item in arguments if scope.vocabulary.sort(item) == "reward"]
    if rewards:
        # The law of a reward is free of θ, so a gradient passes it by.
        if not (rewards[0].letter in scope.bound or (rewards[0].sub and scope.is_differentiated)) or rewards[1:]:
            raise UnreadableError(f"`{use.typed}` is read only in a sum over the reward")
        arguments = tuple(item for item in arguments if item not in rewards)
    subjects, given = places.conditions(arguments, scope), places.conditions(use.given, scope)
    if not subjects:
        return sympy.S.One
    if scope.context.standalone and len(given) == 2 and not any(isinstance(item, Eq) for item in (*subjects, *given)):
        return P(*subjects, *given)
    if (step := _transition(subjects, given)) is not None:
        quantities.ignore_time(use, step.args[1], "the law of transitions", scope)
        return step
    if use.times:
        raise UnreadableError(f"the subscript of `{use.typed}` is not understood")
    if any(isinstance(item, sympy.Symbol) for item in (*subjects, *given)):
        raise UnreadableError(f"in `{use.typed}`, the times of the variables are not known")
    return Chance(policy_of(use, scope), sympy.Tuple(*subjects), sympy.Tuple(*given))


def _transition(subjects: tuple[Any, ...], given: tuple[Any, ...]) -> Any | None:
    if len(subjects) != 1 or len(given) != 2:
        return None
    items = (*subjects, *sorted(given, key=lambda item: not _is_state(item)))
    variables = [item.lhs if isinstance(item, Eq) else item for item in items]
    if list(map(_is_state, variables)) != [True, True, False]:
        return None
    if all(isinstance(item, StateAt | ActionAt) for item in variables):
        time = variables[1].args[0]
        if variables != [s[time + 1], s[time], a[time]]:
            return None
    return P(*(item.rhs if isinstance(item, Eq) else item for item in items))


def _is_state(item: Any) -> bool:
    return isinstance(item.lhs if isinstance(item, Eq) else item, StateAt | StateSymbol)
