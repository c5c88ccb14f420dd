"""These tests use the simulator, or a card under `SPORULE_GPU=require`."""

import contextlib
import os

import pytest

import sporule
from sporule._tracing.state import gpu

from .assembling import assemble_what_is_simulated  # noqa: F401


@contextlib.contextmanager
def targeting(device_target):
    previous = sporule.get_context("device_target")
    sporule.set_context(device_target=device_target)
    try:
        yield
    finally:
        sporule.set_context(device_target=previous)


@pytest.fixture
def device(monkeypatch):
    if os.environ.get("SPORULE_GPU") != "require":
        monkeypatch.setenv("SPORULE_GPU", "simulate")
    with targeting("GPU"):
        yield gpu[0]
