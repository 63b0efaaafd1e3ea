"""The generic readings of a step, from the most general to the one with the most written out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbpg.errors import SymbpgError
from symbpg.notation import theta
from symbpg.reader.generic import expressions
from symbpg.reader.generic.frames import Frame, Options, RereadError, State
from symbpg.reader.meaning.setting import Setting
from symbpg.reader.meaning.vocabulary import Vocabulary, is_transpose
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.syntax import Node
from symbpg.reader.translation.claims import Claim

_MOST_EXPANSIONS = 3


@dataclass(frozen=True)
class Reading:
    claim: Claim
    options: Options
    one_sided: frozenset[str]
    """The unknowns that just one side has."""
    defined: tuple[set[str], ...]
    has_law: bool


def readings(sides: Sequence[Node], setting: Setting) -> Iterator[Reading]:
    """A symbol that both sides have is written out last, since the step is seldom about what it is."""
    options = Options()
    for _ in range(_MOST_EXPANSIONS + 1):
        if (reading := read(sides, setting, options)) is None:
            return
        yield reading
        if reading.has_law and (normalised := read(sides, setting, replace(reading.options, is_normalised=True))):
            yield normalised
        left, right = reading.defined
        if not left | right:
            return
        options = replace(options, expanded=options.expanded | (left ^ right or left))


def read(sides: Sequence[Node], setting: Setting, options: Options) -> Reading | None:
    try:
        return _read(sides, State(setting, options, [node for side in sides for node in side.walk()]))
    except RereadError as need:
        return read(sides, setting, need.options)
    except SymbpgError:
        return None


def _read(sides: Sequence[Node], state: State) -> Reading:
    _check_rows(sides)
    _learn_parameters(sides, state)
    values, unknown, defined = [], [], []
    for side in sides:
        state.unknowns.clear()
        state.defined.clear()
        values.append(expressions.lower(side, Frame(state)))
        unknown.append(frozenset(state.unknowns))
        defined.append(set(state.defined))
    claim = Claim(values[0], values[1], tuple(state.where))
    return Reading(claim, state.options, unknown[0] ^ unknown[1], tuple(defined), state.has_law)


def _check_rows(sides: Sequence[Node]) -> None:
    """A product of numbers forgets which vector a row meets, which would prove (θ^⊤ x) y = (θ^⊤ y) x."""
    runs = [node.parts for side in sides for node in side.walk() if node.kind == "product"]
    pairs = [(before, factor) for run in runs for before, factor in zip((None, *run), run, strict=False)]
    is_met = [before is not None and before.sup is not None and is_transpose(before.sup) for before, _ in pairs]
    met = {factor for (_, factor), meets in zip(pairs, is_met, strict=True) if meets}
    loose = {factor for (_, factor), meets in zip(pairs, is_met, strict=True) if not meets}
    if len(met) > 1 and met & loose:
        raise UnreadableError("a row meets one vector here and another there")


def _learn_parameters(sides: Sequence[Node], state: State) -> None:
    """A single one is the notation's θ, unless it must be a number."""
    vocabulary = state.setting.vocabulary
    found = [pair for tree in state.setting.with_definitions(sides) for pair in _derivatives(tree, vocabulary)]
    for parameter, operand in found:
        names = {node.text for factor in operand for node in factor.walk() if node.kind == "name"}
        state.dependents |= {(name, parameter) for name in names if parameter.factors[0].text not in names}
    parameters = list(dict.fromkeys(parameter for parameter, _ in found))
    if sum(bool(parameter.sub or parameter.parts) for parameter in parameters) > 1:
        raise UnreadableError("derivatives in two entries are not read")
    if state.options.has_real_parameters:
        state.parameters = {parameter: expressions.lower(parameter, Frame(state)) for parameter in parameters}
    elif parameters[1:] or not all(parameter.letter in vocabulary.parameters for parameter in parameters):
        raise RereadError(replace(state.options, has_real_parameters=True))
    else:
        state.parameters = dict.fromkeys(parameters, theta)


def _derivatives(tree: Node, vocabulary: Vocabulary) -> Iterator[tuple[Node, Sequence[Node]]]:
    """What each is taken in, and the factors that it may act on."""
    runs = [node.parts for node in tree.walk() if node.kind == "product"]
    for run in runs:
        for number, factor in enumerate(run):
            if factor.text == r"\nabla" or (factor.text == r"\partial" and factor.sub):
                yield factor.sub or Node("name", vocabulary.parameters[0]), run[number + 1 :]
    for fraction in (node for node in tree.walk() if node.kind == "fraction"):
        if parameter := expressions.differential(fraction):
            after = [factor for run in runs if fraction in run for factor in run[run.index(fraction) + 1 :]]
            yield parameter, fraction.parts[0].factors[1:] or after
