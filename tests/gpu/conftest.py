"""These tests use the simulator, or a card under `SPORULE_GPU=require`."""

import os

import pytest

from sporule._core.state import process
from tests.contexts import within_context

from .assembling import assemble_what_is_simulated  # noqa: F401


@pytest.fixture
def device(monkeypatch):
    if os.environ.get("SPORULE_GPU") != "require":
        monkeypatch.setenv("SPORULE_GPU", "simulate")
    with within_context(device_target="GPU"):
        yield process.options.device
