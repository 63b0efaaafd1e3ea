"""The generic readings of a step, from the most general to the one with the most written out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from symbpg.errors import SymbpgError
from symbpg.notation import theta
from symbpg.reader.generic import expressions
from symbpg.reader.generic.frames import Frame, NeedsNumbersError, Options, State
from symbpg.reader.meaning.setting import Setting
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
    except NeedsNumbersError:
        return read(sides, setting, replace(options, has_numbers=True))
    except SymbpgError:
        return None


def _read(sides: Sequence[Node], state: State) -> Reading:
    state.parameters = _parameters(sides, state)
    values, unknown, defined = [], [], []
    for side in sides:
        state.unknowns.clear()
        state.defined.clear()
        values.append(expressions.lower(side, Frame(state)))
        unknown.append(frozenset(state.unknowns))
        defined.append(set(state.defined))
    claim = Claim(values[0], values[1], tuple(state.where))
    return Reading(claim, state.options, unknown[0] ^ unknown[1], tuple(defined), state.has_law)


def _parameters(sides: Sequence[Node], state: State) -> dict[Node, Any]:
    """A single one is the notation's θ, unless it must be a number."""
    nodes = [node for tree in state.setting.with_definitions(sides) for node in tree.walk()]
    main = Node("name", state.setting.vocabulary.parameters[0])
    found = [node.sub or main for node in nodes if node.text == r"\nabla" or (node.text == r"\partial" and node.sub)]
    found += filter(None, (expressions.differential(node) for node in nodes if node.kind == "fraction"))
    found = list(dict.fromkeys(found))
    if state.options.has_numbers:
        return {parameter: expressions.lower(parameter, Frame(state)) for parameter in found}
    if found[1:] or not all(parameter.letter in state.setting.vocabulary.parameters for parameter in found):
        raise NeedsNumbersError
    return dict.fromkeys(found, theta)
