import pytest

from symbpg.notation import *
from symbpg.notation.printing import latex
from symbpg.report.typesetting.breaking import pieces

MANY = sum(r[number] for number in range(80))


def cut(source):
    return [piece.latex for piece in pieces(source, display=True)]


def test_cuts_come_before_binary_signs_only():
    assert cut("-a + b^{c + d} - e = -f") == ["-a", "+ b^{c + d}", "- e = -f"]


def test_a_coefficient_stays_with_its_term():
    assert cut(r"a - 12 \, b \, c") == ["a", r"- 12 \, b", r"\, c"]


def test_short_brackets_stay_whole():
    assert cut(r"\pi(a \mid s) + f(x, y - 1)") == [r"\pi(a \mid s)", "+ f(x, y - 1)"]


def test_a_cut_inside_brackets_costs_more():
    found = pieces(latex(E(MANY)) + " + z", display=True)
    assert len(found) == 81
    assert found[-1].penalty < found[1].penalty


def test_stretchy_brackets_get_fixed_sizes():
    assert cut(r"\left[\sum_{t=0}^{T} x\right] \leftarrow") == [r"\biggl[\sum_{t=0}^{T} x\biggr] \leftarrow"]


@pytest.mark.parametrize("expression", [MANY / (1 + r[0]), r[0] / MANY, sqrt(MANY), Abs(MANY) ** 2])
def test_a_wide_fraction_or_root_is_opened_out(expression):
    assert max(map(len, cut(latex(expression)))) < 60


def test_the_limits_of_sums_count_towards_a_fractions_width():
    sums = " + ".join([r"\sum_{k=0}^{T - 1} \sum_{j=0}^{T - 1} r_{k} \, r_{j}"] * 6)
    assert max(map(len, cut(rf"\frac{{1}}{{{sums}}}"))) < 80


def test_opening_out_keeps_the_meaning():
    wide = "+".join("x" * 40)
    assert "".join(cut(rf"\frac{{a}}{{{wide}}} y")) == rf"\bigl[\bigl(a\bigr) \, /\bigl({wide}\bigr)\bigr] y"
    assert "".join(cut(rf"\sqrt{{{wide}}}")) == rf"\bigl({wide}\bigr)^{{1/2}}"
