"""Settings and fixtures for the whole suite."""

import os

import pytest

import sporule
from tests.contexts import within_context

# A test of a graph must not pass by running eagerly.
os.environ.setdefault("SPORULE_STRICT", "1")


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive", action="store_true", help="run every sample of an op in every dtype"
    )
    parser.addoption("--device", default="CPU", help="the device_target that tests start with")


def pytest_configure(config):
    sporule.set_context(device_target=config.getoption("device"))


def pytest_terminal_summary(terminalreporter, config):
    if config.args_source is config.ArgsSource.TESTPATHS:
        terminalreporter.line("The tests in tests/mindone are not among these: run `make mindone`.")


@pytest.fixture(params=[sporule.GRAPH_MODE, sporule.PYNATIVE_MODE], ids=["graph", "pynative"])
def mode(request):
    with within_context(mode=request.param):
        yield request.param


@pytest.fixture
def traced():
    """Gives the number of graphs traced since the test began."""
    before = sporule.stats()["graphs_traced"]
    return lambda: sporule.stats()["graphs_traced"] - before


@pytest.fixture
def lenient(monkeypatch):
    monkeypatch.setenv("SPORULE_STRICT", "0")


@pytest.fixture
def use_threads():
    before = sporule.get_context("runtime_num_threads")
    yield lambda count: sporule.set_context(runtime_num_threads=count)
    sporule.set_context(runtime_num_threads=before)
