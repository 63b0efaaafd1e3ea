import os
import shutil

import pytest

from tests.cli.conftest import project as project


def pytest_runtest_setup(item):
    if item.get_closest_marker("lean") and not shutil.which("lake"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Lean is not installed")


@pytest.fixture
def without_lean(monkeypatch):
    monkeypatch.setattr("symbpg.certificates.project.lake.shutil.which", lambda _: None)
