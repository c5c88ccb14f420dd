"""A pytest plugin: every kernel that the simulator loads must also build for real cards."""

import re

import pytest

from sporule_compiler.codegen.cuda import loading, ptx
from sporule_compiler.codegen.cuda.user_kernels import UserKernel, user_ptx
from sporule_runtime.cuda.simulator import Simulator

CAPABILITIES = (8, 0), (9, 0)


def may_use_float64(kernel):
    """NVIDIA's sine and its kin reduce a huge argument in float64."""
    return bool(re.search(r"float64|\b(Sin|Cos|Tan)\(", repr(kernel)))


def check_builds(entry):
    for capability in CAPABILITIES:
        is_users = isinstance(entry.kernel, UserKernel)
        text = (user_ptx if is_users else ptx.ptx_of)(entry, capability)
        assert ptx.assemble(text, capability).startswith(b"\x7fELF")
        assert text.count(".param .u64") >= entry.parameters
        if is_users:
            continue
        assert may_use_float64(entry.kernel) or ".f64" not in text, entry
        assert not re.search(r"\b(atom|red)\.\S*f(16|32|64)", text), entry


@pytest.fixture(autouse=True)
def assemble_what_is_simulated(monkeypatch):
    load = loading.load

    def load_and_build(device, entry):
        if isinstance(device, Simulator):
            check_builds(entry)
        return load(device, entry)

    monkeypatch.setattr(loading, "load", load_and_build)
