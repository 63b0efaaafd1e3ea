"""What is checked is what is typeset. Each case holds formulas `x=N`, and lists the N that are printed, in order."""

import re
import shutil
import subprocess

import pytest

from symbpg.reader.text.containers import Formula
from symbpg.reader.text.project import Omission, Project
from symbpg.reader.text.tokens import spelling

PREAMBLE = (
    r"\documentclass{article}\usepackage{amsmath,mathtools,ifthen,etoolbox,comment,environ,url,listings,import}"
    r"\pagestyle{empty}\begin{document}"
)
BODIES = {
    "groups": (r"\def\n{1}{\def\n{2}$x=\n$}$x=\n$\begin{center}\def\n{3}\end{center}$\def\n{4}x=\n$ $x=\n$", "2 1 4 1"),
    "global": (r"\def\n{1}{\def\n{2}{\gdef\n{3}}}$x=\n${\global\def\n{4}}$x=\n$", "3 4"),
    "provide": (r"\newcommand\m{1}\providecommand\m{2}\providecommand\E{3}$x=\m$ $x=\E$", "1 3"),
    "new twice": (r"\newcommand\m{1}\newcommand\m{2}$x=\m$\let\m\relax\newcommand\m{3}$x=\m$", "1 3"),
    "let and edef": (r"\def\m{1}\let\p\m\edef\q{\m}\def\r{\m}\def\m{2}$x=\p$ $x=\q$ $x=\r$", "1 1 2"),
    "nested definition": (r"\def\make#1{\def\m##1{#1##1}}\make{1}$x=\m{2}$", "12"),
    "delimited": (r"\def\m(#1,#2){#2#1}$x=\m(1,{2})$", "21"),
    "csname": (r"\expandafter\def\csname m\endcsname{5}$x=\m$ $x=\csname m\endcsname$", "5 5"),
    "two csnames": (r"\def\m{5}\expandafter\let\csname p\expandafter\endcsname\csname m\endcsname$x=\p$", "5"),
    "patched display": (
        r"\let\old\align\let\oldend\endalign\renewenvironment{align}{\relax\old}{\oldend}"
        r"\begin{align}x=1\nonumber\end{align}",
        "1",
    ),
    "xparse": (r"\NewDocumentCommand\m{s O{1} o}{\IfBooleanT{#1}{9}#2\IfValueT{#3}{#3}}$x=\m$ $x=\m*[2][3]$", "1 923"),
    "unused body": (r"\newcommand\m{$x=1$}\newcommand\p{\[x=2\]}\p", "2"),
    "dropped argument": (r"\newcommand\todo[1]{}\newcommand\pick[2]{#2}\todo{$x=1$}\pick{$x=2$}{$x=3$}", "3"),
    "opening macros": (r"\def\be{\begin{equation*}}\def\ee{\end{equation*}}\be x=1\ee\def\eq#1{$$#1$$}\eq{x=2}", "1 2"),
    "environments": (
        r"\newenvironment{eq}{\def\m{1}\[}{\]}\begin{eq}x=\m\end{eq}\NewEnviron{hide}{}\begin{hide}$x=2$\end{hide}"
        r"\NewEnviron{disp}{\begin{align*}\BODY\end{align*}}\begin{disp}x=3\end{disp}",
        "1 3",
    ),
    "other openers": (r"\ensuremath{x=1} \begin{math}x=2\end{math} \begin{alignat*}{2}x=3\end{alignat*}", "1 2 3"),
    "adjacent": (r"$x=1$$x=2$ \$ $x=3 \text{ if $y$}$", "1 2 3"),
    "else": (r"\iffalse$x=1$\ifx ab\else\fi$x=2$\else$x=3$\fi\iftrue$x=4$\else$x=5$\fi", "3 4"),
    "comment in a branch": ("\\iffalse % \\fi\n$x=1$\\fi $x=2$", "2"),
    "iff is no conditional": (r"\iffalse$a\iff b$\ifthenelse{1=1}{}{}\fi$x=1$", "1"),
    "switch": (r"\newif\iflong\iflong$x=1$\fi\longtrue{\longfalse}\iflong$x=2$\fi\unless\iflong$x=3$\fi", "2"),
    "let to a conditional": (r"\let\ifold\iffalse$x=1$\ifold$x=2$\fi", "1"),
    "switch in a formula": (r"\newif\ifbig\def\m{\ifbig 1\else 2\fi}$x=\m$\bigtrue$x=\m$ $x=\iffalse 3\fi 4$", "2 1 4"),
    "numbers": (r"\def\v{2}\ifnum\v>1 $x=1$\fi\ifnum 10=1 $x=2$\fi\ifcase\v $x=3$\or$x=4$\or$x=5$\else$x=6$\fi", "1 5"),
    "if zero": ("\\if0\nold $x=1$\n\\fi $x=2$", "2"),
    "defined": (
        r"\def\m{}\ifdefined\m$x=1$\fi\ifdefined\arxiv$x=2$\fi\ifx\arxiv\undefined$x=3$\fi\ifx\m\empty$x=4$\fi"
        r"\expandafter\ifx\csname none\endcsname\relax$x=5$\fi",
        "1 3 4 5",
    ),
    "empty argument": (r"\newcommand\m[1][]{\ifx\relax#1\relax 1\else#1\fi}$x=\m$ $x=\m[2]$", "1 2"),
    "ifthen": (
        r"\newboolean{on}\setboolean{on}{true}\ifthenelse{\boolean{on}}{$x=1$}{$x=2$}"
        r"\ifthenelse{\equal{a}{b}}{\def\m{3}}{\def\m{4}}$x=\m$",
        "1 4",
    ),
    "toggle": (r"\newtoggle{on}\iftoggle{on}{$x=1$}{$x=2$}\toggletrue{on}\iftoggle{on}{$x=3$}{$x=4$}", "2 3"),
    "star": (r"\makeatletter\def\m{\@ifstar{1}{2}}\makeatother$x=\m*$ $x=\m$", "1 2"),
    "percent signs": ("\\url{a%20b} $x=1$ \\verb|%| $x=2$ 5\\% $x=3$ \\\\% $x=4$\n", "1 2 3"),
    "excluded": ("\\excludecomment{old}\n\\begin{old}\n$x=1$\n\\end{old}\n$x=2$", "2"),
    "brackets": (r"\def\({\left(}\def\){\right)}$x=1\(y\)$\let\be\[\be x=2\]", "1 2"),
    "built in": (r"\newcommand\gamma{1}\providecommand\lambda{2}$x=3\gamma\lambda$", "3"),
    "endinput": (r"\input{ends} \input ends $x=3$", "1 2 1 2 3"),
    "paths": (r"\def\folder{part}\input{\folder/first}\import{part/}{first}", "1 2"),
    "optional files": (r"\IfFileExists{none}{$x=3$}{$x=4$}\InputIfFileExists{second}{}{}", "4 1"),
}
BESIDE = {
    "ends.tex": "$x=1$ \\endinput $x=2$\n$x=9$",
    "part/first.tex": r"\input{second}",
    "second.tex": "$x=1$",
    "part/second.tex": "$x=2$",
    "part/sub.tex": r"\documentclass[../main]{subfiles}\def\m{9}\begin{document}$x=\m$\input{second}\end{document}",
    "mine.sty": r"\newif\if@on\DeclareOption{on}{\@ontrue}\ProcessOptions\if@on\def\m{7}\else\def\m{8}\fi",
}
WHOLE = (
    r"\documentclass{article}\usepackage[on]{mine}\usepackage{subfiles}\includeonly{second}\pagestyle{empty}"
    r"\begin{document}\subfile{part/sub}\include{ends}\include{second}$x=5$\end{document}$x=6$",
    "7 2 1 5",
)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text, encoding="utf-8")


def items(path):
    return list(Project(path, ()).items())


def numbers(text):
    return " ".join(re.findall(r"x\s*=\s*(\d+)", text))


def read(path):
    found = items(path)
    assert not [item.reason for item in found if isinstance(item, Omission)]
    return numbers(";".join(spelling(item.tokens) for item in found if isinstance(item, Formula)))


@pytest.mark.parametrize("case", [*BODIES, "whole"])
def test_latex(case, tmp_path):
    text, printed = WHOLE if case == "whole" else (PREAMBLE + BODIES[case][0], BODIES[case][1])
    write(tmp_path, {**BESIDE, "main.tex": text})
    assert read(tmp_path / "main.tex") == printed


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs TeX and Poppler")
def test_pdflatex_prints_what_the_cases_list(tmp_path):
    pages = "".join(f"\\begingroup\n.{body}\n\\endgroup\\clearpage\n" for body, _ in BODIES.values())
    write(tmp_path, {**BESIDE, "all.tex": PREAMBLE + pages + r"\end{document}", "main.tex": WHOLE[0]})

    def printed(name):
        subprocess.run(["pdflatex", "-interaction=batchmode", name], cwd=tmp_path, capture_output=True, timeout=120)
        return subprocess.check_output(["pdftotext", "-raw", f"{name}.pdf", "-"], cwd=tmp_path, encoding="utf-8")

    pages = map(numbers, printed("all").split("\f"))
    assert dict(zip(BODIES, pages, strict=False)) == {case: listed for case, (_, listed) in BODIES.items()}
    assert numbers(printed("main")) == WHOLE[1]


def test_a_chapter_has_the_macros_and_the_folder_of_its_main_file(tmp_path):
    main = r"\documentclass{book}\def\m{3}\begin{document}\input{part/chapter}\def\m{4}\end{document}"
    write(tmp_path, {**BESIDE, ".git/HEAD": "", "main.tex": main, "part/chapter.tex": r"$x=\m$\input{second}"})
    assert read(tmp_path / "part/chapter.tex") == "3 1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\ifdim\textwidth>3in $x=1$\fi", r"\ifdim"),
        (r"\def\m{1}\ifodd\value{page}\def\m{2}\fi $x=\m$", r"\ifodd"),
        (r"\newif\ifwide\ifdim\textwidth>3in\widetrue\fi\ifwide$x=1$\fi", r"\ifdim"),
        (r"\ifthenelse{\lengthtest{1in>1cm}}{$x=1$}{}", r"\ifthenelse"),
        ("$x=1\n\nand on", "not closed"),
        (r"\iffalse $x=1$", r"no \fi"),
        (r"\def\m{\m\m}\m", "call itself"),
        (r"\def\m{\m\m}$\m=1$ a = b", "call itself"),
        (r"\def\todo#1{}\todo{a $x=1$", "} is missing"),
    ],
)
def test_what_cannot_be_told_is_reported(text, cause, tmp_path):
    write(tmp_path, {"a.tex": text})
    (omission,) = items(tmp_path / "a.tex")
    assert cause in omission.reason


def test_an_environment_made_from_the_verbatim_packages_comment(tmp_path):
    write(tmp_path, {"a.tex": "\\newenvironment{old}{\\comment}{\\endcomment}\\begin{old}\n$x=1$\n\\end{old}\n$x=2$"})
    assert read(tmp_path / "a.tex") == "2"


def test_a_declaration_in_a_skipped_branch_is_skipped_too(tmp_path):
    write(tmp_path, {"a.tex": "\\iffalse\n% symbpg: skip\n\\fi\n% symbpg: assume k < t\n"})
    assert [item.text for item in items(tmp_path / "a.tex")] == ["assume k < t"]


@pytest.mark.parametrize(
    ("name", "text", "printed"),
    [
        ("a.md", "````{math}\nx=1\n````\n~~~math\nx=2\n~~~\n```{math} x=3\n```\n:::{math}\nx=4\n:::", "1 2 3 4"),
        ("a.md", "```{math}\n:label: x=9\nx=1\n```\n```{math}\n---\nlabel: x=9\n---\nx=2\n```", "1 2"),
        ("a.md", "````{prf:theorem} $x=1$\n```python\n$x=9$\n```\n```{math}\nx=2\n```\n````", "1 2"),
        ("a.md", "```{margin-note}\n$x=1$\n```\n```{code-cell}\n$x=9$\n```\n:::{code-block}\n$x=9$\n:::", "1"),
        ("a.md", "```{eval-rst}\n.. math:: x=1\n\n.. :math:`x=9`\n```\n% $x=9$\n{math}`x=2`", "1 2"),
        ("a.md", "% of cases: $x=1$", "1"),
        ("a.md", "```{include} part/b.md\n:start-after: from\n:end-before: to\n```", "2"),
        ("a.md", "```{include} part/b.md\n:start-line: 2\n```\n```{include} part/b.md\n:literal:\n```", "3"),
        ("a.md", "---\ndraft: $x=9$\nmath:\n  '\\m': '1\\,'\n---\n$x=\\m$", "1"),
        ("a.md", "<pre>$x=9$</pre> ``a ` $x=9$`` `a\n$x=9$` [b](https://a.b/$c) $x=1$", "1"),
        ("a.md", "In $HOME, $x=1$. It costs <span>$</span>5 or \\$6, and $x=2$.", "1 2"),
        ("a.md", "<!--\n```math\nx=9\n```\n-->\n`<!--` $x=1$ <script type='math/tex'>x=2</script>", "1 2"),
        ("a.md", "$\\newcommand\\m{1}\\providecommand\\m{2}$ $x=\\m$ ${\\def\\m{3}}$ $x=\\m$", "1 3"),
        ("a.md", "- item\n\n  ```math\n  x=1\n  ```\n> ```math\n> x=2\n> ```", "1 2"),
        ("a.md", "$$x=1$\n- And so we have x=9:\n$$x=2$$\n\n$$x=9\n\n# Next\n$$x=3\n\nx=4$$", "1 2 3 4"),
        ("a.mdx", "{/* $x=9$ */} $x=1$", "1"),
        ("a.qmd", "```{=latex}\n\\[x=1\\]\n```\n```{ojs}\n$x=9$\n```\n`\\(x=2\\)`{=latex}", "1 2"),
        ("a.qmd", "::: {.hidden}\n$$\\def\\m{1} x=9$$\n:::\n::: {.callout-note}\n$x=\\m$\n:::", "1"),
        ("a.qmd", "{{< include part/_c.qmd >}}\n\n{{{< include none.qmd >}}}", "4"),
        ("a.rst", ".. function:: f\n\n   :returns: :math:`x=1`\n\n   .. code-block:: tex\n\n      :math:`x=9`", "1"),
        ("a.rst", "`x=1`:math: and ``:math:`x=9` `` and `x=9` and $x=9$\n\n>>> ':math:`x=9`'", "1"),
        ("a.rst", ".. default-role:: math\n\n`x=1`, :ref:`x=9` and `x=9 <a>`_\n\n.. [1] `x=2`", "1 2"),
        (
            "a.rst",
            "* .. math::\n     :nowrap:\n\n     x=1\n\n  x=9\n\n..\n   :math:`x=9`\n\n..\n\n   :math:`x=2`",
            "1 2",
        ),
        ("a.rst", ".. include:: <isonum.txt>\n.. include:: /part/d.txt\n", "6"),
    ],
)
def test_markup(name, text, printed, tmp_path):
    beside = {
        "part/b.md": "$x=1$\nfrom $x=2$ to\n$x=3$",
        "part/_c.qmd": "{{< include _e.qmd >}}",
        "_e.qmd": "$x=4$",
        "part/_e.qmd": "$x=5$",
        "part/d.txt": ".. math:: x=6\n\n.. :math:`x=9`",
    }
    write(tmp_path, {**beside, name: text})
    assert read(tmp_path / name) == printed
