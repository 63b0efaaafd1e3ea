"""Small changes to the function bodies of a module, each named so that the name survives edits elsewhere."""

import ast
import copy
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.Pow: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.BitOr: ast.BitAnd,
    ast.BitAnd: ast.BitOr,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any"}
CONTEXT = 20


class Probe(NamedTuple):
    """A test can notice a mutant only if it evaluates this node and, where a truth is given, finds that."""

    node: ast.AST
    truth: bool | None = None


@dataclass(frozen=True)
class Mutant:
    name: str
    path: Path
    tree: ast.Module
    node: ast.AST
    replacement: ast.AST
    probe: Probe

    def changed_tree(self):
        replacement = copy.deepcopy(self.replacement)
        if isinstance(replacement, ast.Pass) and "super()" in ast.unparse(self.node):
            # A method has a closure only if it names super, and its new code must fit that closure.
            replacement = ast.Expr(ast.Name("super", ast.Load()))
        # The copy takes the replacement for the node's own copy.
        return copy.deepcopy(self.tree, {id(self.node): replacement})


def mutants(path, label):
    source = path.read_text()
    tree, lines, seen = ast.parse(source), source.encode().splitlines(), Counter()
    patterns = (node for node in ast.walk(tree) if isinstance(node, ast.pattern))
    in_patterns = {part for pattern in patterns for part in ast.walk(pattern)}
    for function, statement, parent in _sites(tree):
        for node, replacement, *probes in _changes(parent):
            name = f"{label} {function}: {_describe(node, replacement, lines)}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            probe = probes[0] if probes else Probe(statement if node in in_patterns else node)
            yield Mutant(name, path, tree, node, replacement, probe)


def _sites(node, function="", statement=None):
    """The nodes that run when a function is called, but for the making of an error's message."""
    statement = node if isinstance(node, ast.stmt) else statement
    if function:
        yield function, statement, node
    match node:
        case ast.FunctionDef():
            function, children = function or node.name, node.body
        case ast.Lambda():
            function, children = function or "lambda", [node.body]
        case ast.AnnAssign():
            children = [node.value] if node.value else []
        case ast.Raise():
            children = []
        case _:
            children = ast.iter_child_nodes(node)
    for child in children:
        yield from _sites(child, function, statement)


def _changes(node):
    """This node or a child of it, what to put there, and a probe if to reach it is not enough."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS and not _is_union(node):
            yield node, _with(node, op=OPERATORS[type(op)]())
        case ast.Compare(ops=ops):
            for place, op in enumerate(ops):
                yield node, _with(node, ops=[*ops[:place], OPERATORS[type(op)](), *ops[place + 1 :]])
        case ast.BoolOp(op=op, values=values):
            for dropped in values:
                kept = [value for value in values if value is not dropped]
                # The last operand may be a default, as in `x or ()`, which matters whatever its truth.
                always_matters = _binds(dropped) or (dropped is values[-1] and not _is_condition(dropped))
                probe = Probe(dropped, None if always_matters else isinstance(op, ast.Or))
                yield node, _with(node, values=kept) if len(kept) > 1 else kept[0], probe
        case ast.UnaryOp(operand=operand):
            yield node, operand
        case ast.Constant(value=bool(value)):
            yield node, ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield node, ast.Constant(value + 1)
        case ast.Name(id=name) if name in FUNCTIONS:
            yield node, _with(node, id=FUNCTIONS[name])
        case ast.If(test=test):
            yield test, _forced(test, False), Probe(test, True)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            yield node, body, Probe(test, None if _binds(test) else False)
            yield node, orelse, Probe(test, True)
        case ast.comprehension(ifs=tests):
            yield from ((test, _forced(test, True), Probe(test, False)) for test in tests)
        case ast.match_case(guard=ast.expr() as guard):
            yield guard, _forced(guard, True), Probe(guard, False)
        case ast.Continue():
            yield node, ast.Break()
        case ast.Break() | ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom()):
            yield node, ast.Pass()


def _is_union(node):
    """Of classes, as in `isinstance(x, n.Add | n.Mul)`: any other operator there only crashes."""
    last = ast.unparse(getattr(node, "right", node)).rpartition(".")[2]
    return isinstance(node.op, ast.BitOr) and (last[0].isupper() or last in ("int", "float", "fmpq", "tuple"))


def _binds(node):
    return any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))


def _is_condition(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(map(_is_condition, values))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) | ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lstrip("_").startswith(("is", "has_", "any", "all"))
    return False


def _forced(test, truth):
    """A condition that binds a name still has to run."""
    if _binds(test):
        return ast.BoolOp(ast.Or() if truth else ast.And(), [test, ast.Constant(truth)])
    return ast.Constant(truth)


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _describe(node, replacement, lines):
    """As in `range(start, stop ⟦+ → -⟧ 1)`."""
    old, new = ast.unparse(node).split(), ast.unparse(replacement).split()
    head = _shared_start(old, new)
    old, new = old[len(head) :], new[len(head) :]
    tail = _shared_start(old[::-1], new[::-1])[::-1]
    old, new = (" ".join(words[: len(words) - len(tail)]) for words in (old, new))
    before = lines[node.lineno - 1][: node.col_offset].decode() + " ".join([*head, ""])
    after = " ".join(["", *tail]) + lines[node.end_lineno - 1][node.end_col_offset :].decode()
    return f"{before[-CONTEXT:].lstrip()}⟦{_shortened(old)} → {_shortened(new)}⟧{after[:CONTEXT].rstrip()}"


def _shared_start(old, new):
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))]


def _shortened(text):
    return text if len(text) <= 2 * CONTEXT else f"{text[:CONTEXT]}…{text[-CONTEXT:]}"
