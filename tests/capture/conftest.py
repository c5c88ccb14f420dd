import pytest

import sporule


@pytest.fixture
def traced():
    """Gives the number of graphs traced since the test began."""
    before = sporule.stats()["graphs_traced"]
    return lambda: sporule.stats()["graphs_traced"] - before


@pytest.fixture
def lenient(monkeypatch):
    monkeypatch.setenv("SPORULE_STRICT", "0")
