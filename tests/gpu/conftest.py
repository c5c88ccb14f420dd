"""These tests use the simulator, or a card under `SPORULE_GPU=require`."""

import functools
import os

import pytest

from sporule._core.state import process
from sporule_compiler.codegen.cuda import ptx
from sporule_runtime.cuda import choice, driver
from tests.contexts import within_context

from .assembling import assemble_what_is_simulated  # noqa: F401
from .fake_driver import FakeDriver


@pytest.fixture
def device(monkeypatch):
    if os.environ.get("SPORULE_GPU") != "require":
        monkeypatch.setenv("SPORULE_GPU", "simulate")
    with within_context(device_target="GPU"):
        yield process.options.device


@pytest.fixture
def fake(monkeypatch):
    kernels, cubin_of = {}, ptx.cubin_of

    def noting(entry, capability):
        symbol, cubin = cubin_of(entry, capability)
        kernels[symbol] = entry
        return symbol, cubin

    fake = FakeDriver(kernels)
    monkeypatch.setattr(ptx, "cubin_of", noting)
    monkeypatch.setattr(driver, "_bindings", lambda: fake)
    monkeypatch.setattr(choice, "_card", functools.cache(driver.Card))
    monkeypatch.setenv("SPORULE_GPU", "require")
    return fake


@pytest.fixture
def card(fake):
    with within_context(device_target="GPU"):
        yield fake
