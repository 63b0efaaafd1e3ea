import runpy
from pathlib import Path

import pytest

from symbpg import Claim, Derivation

SCRIPTS = sorted((Path(__file__).parents[2] / "derivations").glob("*.py"))


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_every_step_comes_out_as_expected(script):
    chains = [item for item in runpy.run_path(str(script)).values() if isinstance(item, Claim | Derivation)]
    # A name that is used twice would silently drop a result from the script.
    text = script.read_text(encoding="utf-8")
    assert len(chains) == text.count("= Claim(") + text.count("= Derivation(") > 0
    surprises = [
        (chain.title, step.place.line, step.status) for chain in chains for step in chain.check().steps if not step
    ]
    assert not surprises
