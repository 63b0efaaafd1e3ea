"""Which mutants a test could notice. Most tests that run a line never make its condition decide anything.

For the mutant that drops `b` from `if a and b`, the source becomes `if a and saw(7, False, b)`, which notes probe 7
whenever `b` is false. A mutant whose probe no test notes survives without being tried.
"""

import ast
import builtins
import copy
from collections import defaultdict

seen = set()


def saw(number, truth, value):
    if number not in seen and bool(value) is truth:
        seen.add(number)
    return value


def with_probes(tree, numbers):
    """A copy of a module's tree, in which each probe of `numbers` adds its number to `seen`."""
    vars(builtins).update(_reached_=seen.add, _saw_=saw)
    copies, wanted = {}, defaultdict(list)
    probed = copy.deepcopy(tree, copies)
    for probe, number in numbers.items():
        wanted[copies[id(probe.node)]].append((number, probe.truth))

    class Probing(ast.NodeTransformer):
        def visit(self, node):
            probes, node = wanted.get(node, ()), self.generic_visit(node)
            if isinstance(node, ast.stmt):
                return [*(ast.Expr(_call("_reached_", number)) for number, _ in probes), node]
            for number, truth in probes:
                reached = ast.BoolOp(ast.Or(), [_call("_reached_", number), node])
                node = reached if truth is None else _call("_saw_", number, truth, node)
            return node

    return Probing().visit(probed)


def _call(name, *arguments):
    arguments = [each if isinstance(each, ast.AST) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name(name, ast.Load()), arguments, [])
