import pytest


@pytest.fixture
def unsteered(monkeypatch):
    """The small models would drop a false goal before a faulty rule could prove it."""
    monkeypatch.setattr("symbpg.bounds.estimates._WORLDS", 0)
