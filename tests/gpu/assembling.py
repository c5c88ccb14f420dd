"""A pytest plugin: every kernel that the simulator loads must also build for real cards."""

import re

import pytest

from sporule_compiler.codegen.cuda import loading, ptx
from sporule_compiler.primitives.elementwise import Cos, Sin, Tan
from sporule_runtime.cuda.simulator import Simulator

CAPABILITIES = (8, 0), (9, 0)


def may_use_float64(kernel):
    """NVIDIA's sine and its kin reduce a huge argument in float64."""
    structure = getattr(kernel, "structure", None) or kernel.epilogue
    return any(
        item.dtype == "float64" or isinstance(item.operation, Sin | Cos | Tan)
        for item in structure.instructions
    )


def check_builds(kernel, words):
    for capability in CAPABILITIES:
        text = ptx.ptx_of(kernel, words, capability)
        assert ptx.assemble(text, capability).startswith(b"\x7fELF")
        assert text.count(".param .u64") >= words
        assert may_use_float64(kernel) or ".f64" not in text, kernel
        assert not re.search(r"\b(atom|red)\.\S*f(16|32|64)", text), kernel


@pytest.fixture(autouse=True)
def assemble_what_is_simulated(monkeypatch):
    load = loading.load

    def load_and_build(device, kernel, words):
        if isinstance(device, Simulator):
            check_builds(kernel, words)
        return load(device, kernel, words)

    monkeypatch.setattr(loading, "load", load_and_build)
