"""Writes the guide to designing an estimator as a notebook: `python docs/make_notebook.py`."""

import json
import re
from pathlib import Path

PAGE = Path(__file__).parent / "guides" / "design-an-estimator.md"
NOTEBOOK = PAGE.with_suffix(".ipynb")


def notebook() -> str:
    # The cells print their own output.
    text = re.sub(r"^```text\n.*?^```\n", "", PAGE.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    pieces = re.split(r"^```python\n(.*?)^```\n", text, flags=re.DOTALL | re.MULTILINE)
    kinds = [{"cell_type": "markdown"}, {"cell_type": "code", "execution_count": None, "outputs": []}]
    cells = [
        {**kinds[number % 2], "id": f"cell-{number}", "metadata": {}, "source": piece.strip().splitlines(keepends=True)}
        for number, piece in enumerate(pieces)
        if piece.strip()
    ]
    kernel = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    return json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"


if __name__ == "__main__":
    NOTEBOOK.write_text(notebook(), encoding="utf-8")
