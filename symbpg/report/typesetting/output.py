"""Fills the templates, runs TeX, and replaces the output in one step."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from symbpg.errors import SymbpgError
from symbpg.files import replace_files
from symbpg.models import diagram
from symbpg.report.document import Document, Words, listed
from symbpg.report.marker import MARKER, is_rendered
from symbpg.report.typesetting import html, tex

_STOCK = (Path(__file__).with_name("templates"), Path(diagram.__file__).parent)
_TEX_SECONDS = 600


class RenderError(SymbpgError):
    """A proof document cannot be written."""


@dataclass(frozen=True)
class Output:
    """Where and how to write one document. It is checked when it is made, before any long work."""

    paths: tuple[Path, ...]
    fragment: bool = False
    templates: Path | None = None

    def __post_init__(self) -> None:
        for path in self.paths:
            if _format(path) not in (".tex", ".pdf", ".html"):
                raise RenderError(f"{path} names no format: end it in .tex, .pdf or .html")
            if path.is_dir():
                raise RenderError(f"{path} is a folder: name a file")
        formats = set(map(_format, self.paths))
        if self.fragment and ".tex" not in formats:
            raise RenderError(f"a fragment is LaTeX: end {self.paths[0]} in .tex")
        if ".pdf" in formats and not shutil.which("pdflatex"):
            raise RenderError(
                "a PDF needs pdflatex (on Debian, the packages texlive-latex-extra and lmodern): "
                "install it, or write .html or .tex, which need no TeX"
            )
        if self.templates and not any((self.templates / stock.name).is_file() for stock in stock_templates()):
            raise RenderError(f"{self.templates} holds no template: start from `symbpg copy templates`")

    def refuse_inputs(self, inputs: Iterable[Path]) -> None:
        inputs = {path for path in inputs if path.is_file()}
        for output in filter(Path.exists, self.paths):
            if any(path.samefile(output) for path in inputs):
                raise RenderError(f"{output} is one of the inputs: give the output another name")
            # A document reads further files, through \input and for their macros.
            if _format(output) == ".tex" and any(_format(path) != ".py" for path in inputs) and not is_rendered(output):
                raise RenderError(
                    f"{output} may be part of a document, since symbpg did not write it: give another name"
                )

    def write(self, document: Document) -> None:
        replace_files({path: self._content(_format(path), document) for path in self.paths})

    def _content(self, suffix: str, document: Document) -> bytes:
        if suffix == ".html":
            return self._fill("page.html.j2", document).encode()
        name = "fragment.tex.j2" if self.fragment and suffix == ".tex" else "document.tex.j2"
        source = f"% {MARKER}\n{self._fill(name, document)}".encode()
        return _compile(source, self.templates) if suffix == ".pdf" else source

    def _fill(self, name: str, document: Document) -> str:
        folders = [self.templates, *_STOCK] if self.templates else _STOCK
        try:
            return _environment(name, folders).get_template(name).render(document=document)
        except jinja2.TemplateSyntaxError as error:
            raise RenderError(f"{error.filename}:{error.lineno}: {error.message}") from error
        except Exception as error:
            if self.templates is None:
                raise
            raise RenderError(f"a template in {self.templates} failed: {error}") from error


def stock_templates() -> list[Path]:
    return [path for folder in _STOCK for path in folder.glob("*.j2")]


def _capitalised(words: Words | str) -> Words:
    first, *rest = (words,) if isinstance(words, str) else words or ("",)
    return (first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest)


def _environment(name: str, folders: Iterable[Path]) -> jinja2.Environment:
    """For the template of this name. Every value that it writes is escaped for its format."""
    result = jinja2.Environment(
        loader=jinja2.FileSystemLoader(list(folders)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    result.filters.update(listed=listed, capitalised=_capitalised, verbatim=Markup)
    if name.endswith(".tex.j2"):
        # Jinja's own delimiters are common in LaTeX.
        result.block_start_string, result.block_end_string = "<%", "%>"
        result.variable_start_string, result.variable_end_string = "<<", ">>"
        result.comment_start_string, result.comment_end_string = "<#", "#>"
        result.autoescape, result.finalize = True, tex.set_value
        result.filters.update(display=tex.set_formula)
    else:
        result.autoescape, result.finalize = True, html.set_value
        result.filters.update(display=html.set_formula)
    return result


def _format(path: Path) -> str:
    return path.suffix.lower()


def _compile(source: bytes, templates: Path | None) -> bytes:
    """TeX runs until the references and the contents have settled."""
    with tempfile.TemporaryDirectory(prefix="symbpg-", ignore_cleanup_errors=True) as folder:
        Path(folder, "proofs.tex").write_bytes(source)
        references = None
        for _ in range(3):
            _run_tex(Path(folder), templates)
            earlier, references = references, [path.read_bytes() for path in Path(folder).glob("*.aux")]
            if references == earlier:
                break
        return Path(folder, "proofs.pdf").read_bytes()


def _run_tex(folder: Path, templates: Path | None) -> None:
    # An empty entry stands for TeX's own search path.
    search = (".", str(templates.resolve()) if templates else ".", os.environ.get("TEXINPUTS", ""))
    try:
        finished = subprocess.run(
            ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "proofs.tex"],
            cwd=folder,
            env=os.environ | {"TEXINPUTS": os.pathsep.join(search)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_TEX_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise RenderError(f"TeX did not finish in {_TEX_SECONDS} s: render fewer files at once") from error
    if finished.returncode or not (folder / "proofs.pdf").exists():
        cause = re.search(r"^!.*(\n.*){0,5}", finished.stdout, re.MULTILINE)
        complaint = cause[0] if cause else finished.stdout[-600:]
        raise RenderError(f"TeX failed; render to .tex to see its input. It says:\n{complaint.strip()}")
