"""A document as a list of steps, each with its role and the declarations in force there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from symbpg.checking.results import Place
from symbpg.errors import NotationError
from symbpg.reader.meaning import conditions, conventions, declarations, premises, prose, roles
from symbpg.reader.meaning.clock import Survey
from symbpg.reader.meaning.conventions import head_of
from symbpg.reader.meaning.declarations import LETTERS, Convention, Declaration, inferred
from symbpg.reader.meaning.glossary import OBJECTIVES, RETURNS, VALUES, Definition, Glossary, Section
from symbpg.reader.meaning.implicit_definitions import implicit_definitions
from symbpg.reader.meaning.normalisation import as_a_policy, normaliser, with_density
from symbpg.reader.meaning.roles import Role
from symbpg.reader.meaning.setting import Setting
from symbpg.reader.meaning.vocabulary import Use, Vocabulary, is_numeric, stem
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.containers import Comment, Formula, Item, Omission
from symbpg.reader.text.statements import Label, Side, Statement, join, statements
from symbpg.reader.text.syntax import Node
from symbpg.reader.text.tokens import Token

_NEIGHBOURS = 24
"""More than the formulas of two sentences."""


@dataclass(frozen=True)
class Step:
    """One relation between two sides."""

    left: Side
    sign: str
    right: Side
    place: Place
    setting: Setting
    role: Role = roles.CLAIM
    note: str = ""
    """What is written over its sign."""
    premise: str = ""
    """What the text supposes for it, and the reader could not use."""
    trained_reward: str = ""
    """A reward of its section that is given a formula in the policy, which the reading does not have."""


def section_of(formula: Formula) -> Section:
    return formula.source, formula.section_start


class Outline:
    """An entry's *position* is its number in `entries`."""

    def __init__(self, items: Iterable[Item], main: str, vocabulary: Vocabulary, standalone: bool = False) -> None:
        """`main` is the path of the main file. In a `standalone` claim, only a declaration defines anything."""
        self.main, self.vocabulary, self.glossary = main, vocabulary, Glossary(vocabulary)
        self.survey, self.standalone = Survey(self.glossary), standalone
        items = list(items)
        self.beside = [
            item.text for item in items if isinstance(item, Comment) and item.source.path.suffix == ".symbpg"
        ]
        """The declarations of the file beside the document."""
        self.entries = [entry for item in items for entry in _entries(item)]
        self._statements = {n: entry for n, entry in enumerate(self.entries) if isinstance(entry, Statement)}
        self._roles: dict[int, Role] = {}
        """Those of the first signs that give a symbol a formula, by position."""
        self._normalise()
        found = list(self._statements.values())
        self.conditions = [c for statement in found for c in conditions.stated_in(statement, vocabulary)]
        join(found)
        if not standalone:
            self._learn_definitions()
        self.timekeeping = conventions.of_time(self._statements, self.survey)
        self._defining = {self._statements[position] for position in self._roles}
        self._trained_rewards: dict[Section, tuple[int, Use]] = {}
        for statement in found:
            if statement not in self._defining and (head := roles.trained_reward(statement, self.glossary)):
                self._trained_rewards.setdefault(section_of(statement.formula), (statement.formula.start, head))

    def _normalise(self) -> None:
        """Learns the letters, and gives one spelling to what is spelled in several ways."""
        found, vocabulary = list(self._statements.values()), self.vocabulary
        written = [entry for entry in self.entries if isinstance(entry, Declaration) and entry.subject]
        for declaration in written:
            if declaration.subject and declaration.topic in ("letter", "time"):
                group = LETTERS[declaration.value] if declaration.topic == "letter" else "horizons"
                vocabulary.declare(stem(declaration.subject), group)
        for statement in found:
            head = None if statement.signs else head_of(statement, vocabulary)
            if head and head.name not in vocabulary.states and prose.calls_it_an_observation(statement.formula):
                vocabulary.observations.add(head.name)
        rewrite = normaliser(found, written, vocabulary, self.standalone)
        for statement in found:
            siblings = statement.trees
            statement.sides = [replace(s, tree=s.tree and rewrite(s.tree, siblings)) for s in statement.sides]
            statement.labels = tuple(
                replace(label, body=replace(label.body, tree=label.body.tree and rewrite(label.body.tree, siblings)))
                for label in statement.labels
            )
        self._normal = rewrite

    def _learn_definitions(self) -> None:
        starts: dict[Formula, int] = {}
        displayed: Formula | None = None
        for position, statement in self._statements.items():
            starts.setdefault(statement.formula, position)
            if definition := self._as_definition(statement, position):
                # One after "where" holds for the formula that it explains.
                is_late = (
                    displayed and displayed.shares_a_section(statement.formula) and prose.explains(statement.formula)
                )
                explained = statement.formula if statement.in_margin else displayed if is_late else None
                self._learn(
                    statement, position, replace(definition, position=starts[explained] - 1 if explained else position)
                )
            displayed = statement.formula if statement.formula.displayed else displayed
            for sign, left, right in zip(statement.signs, statement.sides, statement.sides[1:], strict=False):
                if sign.text == "=:" and right.tree and self.vocabulary.lone_use(right.tree):
                    self.glossary.add(self._definition(right.tree, (left.tree,), position))
        for position, statement in self._statements.items():
            for symbol, body in implicit_definitions(statement, self._statements.get(position + 1), self.glossary):
                if not self.glossary.rivals((aside := self._definition(symbol, (body,), position)).head):
                    self.glossary.add(aside)

    def _definition(self, symbol: Node, bodies: tuple[Node | None, ...], position: int) -> Definition:
        statement = self._statements[position]
        head, section = self.vocabulary.symbol(symbol), section_of(statement.formula)
        return Definition(symbol, head, bodies, position, statement.place.line, section)

    def _as_definition(self, statement: Statement, position: int) -> Definition | None:
        """What the chain would define, if it has that form."""
        head, symbol = head_of(statement, self.vocabulary), statement.sides[0].tree
        if symbol and not statement.signs and (gaussian := as_a_policy(symbol, self.vocabulary)):
            return self._definition(gaussian[0], gaussian[1:], position)
        if head is None or symbol is None or not statement.signs:
            return None
        count = len(list(takewhile(lambda sign: sign.text in ("=", ":="), statement.signs)))
        bodies = tuple(side.tree for side in statement.sides[1 : count + 1])
        if statement.signs[0].text == r"\propto" and self.glossary.is_policy(head):
            bodies = (_normalised(statement.sides[1].tree, head, self.vocabulary),)
        if not bodies:
            return None
        if self.glossary.is_policy(head):
            bodies = tuple(body and with_density(body, _action_of(head, self.vocabulary)) for body in bodies)
        definition, body = self._definition(symbol, bodies, position), bodies[0]
        if body and body.text == r"\{":
            return None
        if body and body.letter and not statement.formula.displayed and prose.supposes(statement.formula):
            return None
        if head.name == r"\tau":
            return definition if head.is_sliced else None
        if roles.is_a_ratio_of_laws(head, body, self.vocabulary):
            return definition
        if not roles.can_be_defined(head, self.glossary) or self._is_a_special_value(statement, head):
            return None
        is_new_value = (
            body
            and not self.glossary.is_of_the_model(head)
            and (
                roles.is_of_other_values(head, body, self.glossary)
                or (statement.signs[0].text == ":=" and roles.ties_values(head, body, self.glossary))
            )
        )
        if body and (
            self._is_a_new_recursion(statement, head, body) or (is_new_value and self.glossary.is_recursive(head, body))
        ):
            return replace(
                definition,
                bodies=(),
                is_local=bool(is_new_value),
                problem="a recursion is not solved: write it as a sum",
            )
        if is_new_value:
            return replace(definition, is_local=True)
        is_a_number = body and is_numeric(body) and statement.signs[0].text == ":="
        if is_a_number and not self.glossary.is_of_the_model(head):
            return definition
        return None if body and roles.is_a_fact(head, body, self.glossary) else definition

    def _is_a_new_recursion(self, statement: Statement, head: Use, body: Node) -> bool:
        """The values meet their recursions, and so does the return unless it has some other constant."""
        is_usual = head.name in VALUES and not (head.name == "A" and head.times)
        is_usual |= head.title == "G" and not body.mentions(r"\lambda", r"\rho", r"\cases", "V", "v")
        is_defining = statement.signs[0].text in ("=", ":=") and not self.glossary.is_of_the_model(head)
        return (
            is_defining and not is_usual and not self.glossary.rivals(head) and self.glossary.is_recursive(head, body)
        )

    def _is_a_special_value(self, statement: Statement, head: Use) -> bool:
        """Whether it gives the value that a defined or standard quantity takes in a special case."""
        formula = statement.formula
        if not (self.glossary.rivals(head) or (head.name in (*VALUES, *OBJECTIVES, "G") and not head.label)):
            return False
        letters = (r"\gamma", r"\lambda", *self.vocabulary.horizons, *map(str, head.times))
        beside = (c.tree for c in self.conditions if c.tree.signs == ("=",) and c.is_attached_to(formula))
        is_narrowed = any(declaration.endswith("T = 1") for declaration in prose.of_a_passage(formula.prose_before))
        return is_narrowed or prose.limits(formula) or any(str(tree.parts[0]) in letters for tree in beside)

    def _learn(self, statement: Statement, position: int, definition: Definition) -> None:
        head, glossary = definition.head, self.glossary
        rivals = [
            rival for rival in glossary.rivals(head) if not rival.is_rewrite and rival.head.is_sliced == head.is_sliced
        ]
        if glossary.is_policy(head) or glossary.is_reward(head):
            rivals = [rival for rival in rivals if {*rival.head.policies} == {*head.policies}]
        is_usual_law = not any(
            node.kind == "fraction" or node.text in ("/", "exp")
            for body in definition.bodies[:1]
            if body
            for node in body.walk()
        )
        if (glossary.is_episode_law(head) and is_usual_law) or self._is_solved_for(definition):
            return
        if (
            rivals
            and roles.is_of_another_policy(head, rivals[-1].head)
            and {*head.policies} - {*self.vocabulary.parameters}
        ):
            # ρ(θ_0) = 1 is a value of ρ(θ).
            self._roles[position] = Role("setting", f"gives a value of `{rivals[-1].head.typed}`")
            return
        role = Role("definition", f"defines `{head.typed}`")
        if rivals and statement.signs and statement.signs[0].text in ("=", r"\propto"):
            if roles.has_one_meaning(statement, definition, rivals[-1], glossary):
                role = Role("rewrite") if statement.signs[0].text == "=" else roles.CLAIM
            elif statement.signs[0].text == "=" and not definition.is_local:
                role = roles.restatement(statement, definition, rivals[-1], glossary)
        is_rewrite, is_local = role.kind in ("claim", "rewrite"), bool(rivals) and not statement.formula.displayed
        self._roles[position] = Role("setting", f"restates `{head.typed}`") if is_rewrite and is_local else role
        glossary.add(replace(definition, is_rewrite=is_rewrite, is_local=is_local or definition.is_local))

    def _is_solved_for(self, definition: Definition) -> bool:
        """Whether it turns an earlier definition around, as r = β log(π*/π_ref) + … does that of π*."""
        here = Setting(self.glossary, definition.position, definition.section or (None, 0))
        bodies = [body for body in definition.bodies[:1] if body]
        drawn_on = (tree for tree in here.with_definitions(bodies) if tree not in bodies)
        is_a_form = self.glossary.is_reward(definition.head)
        return is_a_form and any(self.glossary.is_recursive(definition.head, tree) for tree in drawn_on)

    def chains(self) -> Iterator[list[Step] | Omission]:
        """The steps of each chain, in the order of the document."""
        walk = _Walk(self)
        for position, entry in enumerate(self.entries):
            if isinstance(entry, Declaration):
                walk.declare(self._normalised(entry))
            elif isinstance(entry, Omission):
                yield entry
            elif not (self.standalone and entry.in_margin and any(conditions.stated_in(entry, self.vocabulary))):
                walk.reach(entry)
                yield list(self._steps(entry, position, walk))
                labels = (label for label in entry.labels if not self._is_repeated(label, position))
                yield from ([step] for label in labels for step in _braced(entry, label, position, walk))

    def _is_repeated(self, label: Label, position: int) -> bool:
        """A brace that the next line of its chain repeats is checked there."""
        following = self._statements.get(position + 1)
        return (
            following is not None
            and following.runs_on
            and any(
                (other.body.tree, other.label.tree) == (label.body.tree, label.label.tree) for other in following.labels
            )
        )

    def _normalised(self, declaration: Declaration) -> Declaration:
        if declaration.topic == "definition" and declaration.subject:
            symbol = self._normal(declaration.subject, [])
            return replace(declaration, subject=symbol, value=self._normal(declaration.value, []))
        return declaration

    def _steps(self, statement: Statement, position: int, walk: "_Walk") -> Iterator[Step]:
        left = statement.sides[0]
        for number, (sign, right) in enumerate(zip(statement.signs, statement.sides[1:], strict=True)):
            if right.is_filler:
                continue
            step = walk.step(statement, position, left, sign, right)
            if not self.standalone:
                role, premise = self._role(statement, number, step), self._premise(statement, position)
                step = replace(step, role=role, premise=premise, trained_reward=self._trained_reward(statement, step))
            yield step
            left = left if roles.names_in_passing(statement, number, self.glossary) else right

    def _premise(self, statement: Statement, position: int) -> str:
        around = (self._statements.get(n) for n in range(position - _NEIGHBOURS, position + _NEIGHBOURS))
        near = [s for s in around if s and s is not statement and s.formula.source is statement.formula.source]
        for premise in (s for s in near if s.signs and premises.follows_from(s, statement)):
            if not self._is_used(premise) and roles.role(premise, 0, self.glossary).kind == "setting":
                return _relation(premise)
        return premises.unused(statement, near, self._is_used)

    def _is_used(self, statement: Statement) -> bool:
        """Whether it gives a definition, a condition or a hypothesis, or says what a symbol is."""
        vocabulary, formula, head = self.vocabulary, statement.formula, head_of(statement, self.vocabulary)
        if conditions.on_rewards(statement, vocabulary) or any(conditions.stated_in(statement, vocabulary)):
            return True
        if not statement.signs:
            return bool(head and (prose.kind_of(formula, head) or prose.repeats_its_arguments(formula, head)))
        return (
            statement in self._defining
            or conditions.is_a_supposed_bound(statement, vocabulary)
            or (prose.assumes(formula) and len(statement.trees) > 1 and any(_supposed(statement, vocabulary)))
            or any(conventions.of_a_statement(statement, vocabulary))
        )

    def _trained_reward(self, statement: Statement, step: Step) -> str:
        """With r_t = r(s_t, a_t) - β log π(a_t|s_t), the false ∇r_t = 0 would be proved of the usual reward."""
        start, head = self._trained_rewards.get(section_of(statement.formula), (0, None))
        if head is None or start >= statement.formula.start or step.setting.is_written(head):
            return ""
        trees = step.setting.with_definitions(side.tree for side in (step.left, step.right) if side.tree)
        return head.typed if any(tree.mentions(*RETURNS, *OBJECTIVES, *VALUES) for tree in trees) else ""

    def _role(self, statement: Statement, number: int, step: Step) -> Role:
        setting, head = step.setting, head_of(statement, self.vocabulary)
        if setting.value("skip"):
            return Role("definition", "skipped, as declared")
        if number or setting.position not in self._roles or head is None:
            role = roles.role(statement, number, self.glossary)
            is_asserted = setting.value(Convention.GENERALITY) == "in general" or setting.value("as written")
            return roles.CLAIM if role.kind == "setting" and is_asserted and statement.formula.displayed else role
        if setting.is_written(head) and step.sign == "=":
            is_a_claim = setting.kind(head) not in (None, "any function", "any constant")
            return roles.CLAIM if is_a_claim else Role("setting", f"`{head.typed}` is as declared")
        return self._roles[setting.position]


class _Walk:
    """Keeps the declarations in force, as a document is read from the top."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        found = [entry for entry in outline.entries if isinstance(entry, Statement)]
        self._lasting = [] if outline.standalone else _read(conventions.of_the_document(found, outline.glossary))
        self._of_the_section: list[Declaration] = []
        self._of_the_formula: list[Declaration] = []
        self._written: list[Declaration] = []
        self._ranged = [e for e in outline.entries if isinstance(e, Declaration) and e.lines]
        self._waiting: list[Declaration] = []
        """Written ones that end with the next displayed formula."""
        self._brief: list[Declaration] = []
        self._formula: Formula | None = None
        self._last_display = 0
        self._descriptions: dict[Section, list[Declaration]] = {}
        self._bounds: dict[Section, list[Statement]] = {}
        for statement in found:
            self._descriptions.setdefault(section_of(statement.formula), []).extend(self._described(statement))
            if not outline.standalone and conditions.is_a_supposed_bound(statement, outline.vocabulary):
                self._bounds.setdefault(section_of(statement.formula), []).append(statement)

    def _described(self, statement: Statement) -> list[Declaration]:
        head = None if statement.signs else head_of(statement, self._outline.vocabulary)
        kind = head and prose.kind_of(statement.formula, head)
        return _read([f"{statement.sides[0].latex} is {kind}"] if kind else [])

    def declare(self, declaration: Declaration) -> None:
        if not declaration.lines:
            is_brief = declaration.topic in ("skip", "as written", Convention.GENERALITY)
            (self._waiting if is_brief else self._written).append(declaration)

    def reach(self, statement: Statement) -> None:
        formula, last, vocabulary = statement.formula, self._formula, self._outline.vocabulary
        if formula is not last:
            self._brief, self._waiting = self._waiting, [] if formula.displayed else self._waiting
            if last and last.displayed:
                self._last_display = last.end
            if last is None or section_of(last) != section_of(formula):
                self._of_the_section, self._last_display = [], formula.section_start
                self._lasting += self._descriptions[section_of(formula)]
            self._read_prose(formula, last)
            self._formula = formula
        if self._outline.standalone:
            return
        self._of_the_section += [d for d in _read(conventions.of_a_statement(statement, vocabulary)) if d.text]
        if bound := conditions.on_rewards(statement, vocabulary):
            self._lasting += _read([bound])
        elif statement.signs and prose.assumes(formula) and all(side.tree for side in statement.sides):
            self._of_the_section += _read(_supposed(statement, vocabulary))

    def _read_prose(self, formula: Formula, last: Formula | None) -> None:
        outline = self._outline
        if outline.standalone:
            self._of_the_formula = _read(f"assume {condition.tree}" for condition in outline.conditions)
            return
        # A phrase may have a formula in it, so the sentence of the last formula is read again.
        start = (
            last.start - len(last.prose_before)
            if last and section_of(last) == section_of(formula)
            else formula.section_start
        )
        self._of_the_section += _read(
            prose.of_a_passage(formula.source.visible[max(formula.section_start, start) : formula.start])
        )
        self._of_the_section = list(dict.fromkeys(self._of_the_section))
        self._of_the_formula = _read(conditions.declared_for(formula, self._last_display, outline.conditions))
        self._of_the_formula += _read(["in a special case"] * prose.limits(formula))

    def step(self, statement: Statement, position: int, left: Side, sign: Token, right: Side) -> Step:
        outline, place = self._outline, statement.formula.source.place(sign.start)
        ranged = [d for d in self._ranged if d.lines and d.lines.hold(place, outline.main)]
        brief = [d for d in self._brief if statement.formula.displayed or d.topic != "skip"]
        # A hypothesis holds at every time and state, which may be more than is supposed. So it is only left open.
        bounds = (b for b in self._bounds.get(section_of(statement.formula), ()) if conditions.bears_on(b, statement))
        supposed = _read(f"perhaps assume {_relation(bound)}" for bound in bounds)
        found, written = (
            [*self._lasting, *self._of_the_section, *self._of_the_formula, *supposed],
            [*self._written, *ranged, *brief],
        )
        own = f"assume {_relation(statement)}"
        setting = Setting(
            outline.glossary,
            position,
            section_of(statement.formula),
            tuple(d for d in found if not d.is_open and d.text != own),
            tuple(d for d in written if not d.is_open),
            tuple(d for d in (*written, *reversed(found)) if d.is_open),
        )
        return Step(left, sign.text, right, place, setting, note=sign.note)


def _braced(statement: Statement, label: Label, position: int, walk: _Walk) -> Iterator[Step]:
    """`= 0` under a brace claims that of what the brace spans."""
    if label.sign and label.label.tree and conditions.is_numeric_alone(label.label.tree):
        step = walk.step(statement, position, label.body, label.sign, label.label)
        yield replace(step, role=Role("definition", "skipped, as declared")) if step.setting.value("skip") else step


def _relation(statement: Statement) -> str:
    signs = [f" {sign.text} " for sign in statement.signs]
    return "".join(side.latex + sign for side, sign in zip(statement.sides, [*signs, ""], strict=True))


def _supposed(statement: Statement, vocabulary: Vocabulary) -> Iterator[str]:
    """A supposition about means or values. One that names a lone symbol is a definition or a condition instead."""
    is_relation = len(statement.signs) == 1 and statement.signs[0].text in ("=", r"\le", r"\ge")
    if is_relation and not head_of(statement, vocabulary) and statement.trees[0].mentions("E", r"\sum", "Var"):
        yield f"assume {_relation(statement)}"


def _action_of(policy: Use, vocabulary: Vocabulary) -> Node:
    return next(item for item in (*policy.arguments, *policy.given) if vocabulary.sort(item) == "action")


def _normalised(weight: Node | None, head: Use, vocabulary: Vocabulary) -> Node | None:
    """`π(a|s) ∝ w` means w / Σ_a w."""
    action = _action_of(head, vocabulary)
    if weight is None:
        return None
    total = Node("product", parts=(Node("name", r"\sum", sub=action), Node("group", "(", (weight,))))
    return Node("fraction", parts=(weight, total))


def _read(texts: Iterable[str]) -> list[Declaration]:
    return [declaration for text in texts if text for declaration in inferred(text)]


def _entries(item: Item) -> list[Statement | Declaration | Omission]:
    if isinstance(item, Omission):
        return [item]
    if isinstance(item, Comment):
        try:
            return [*declarations.read(item.text, item.macros)]
        except NotationError as error:
            raise NotationError(f"{item.source.place(item.offset)}: {error}") from None
    try:
        return [*statements(item)]
    except UnreadableError as error:
        return [Omission(item.source, item.start, str(error))]
