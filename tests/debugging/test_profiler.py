import json

import numpy as np
import pytest

from sporule import Profiler, Tensor, jit, ops


@jit
def layer(x, weight):
    return ops.relu(x @ weight)


def test_kernels_are_reported_with_their_lines(tmp_path):
    x, weight = (Tensor(np.ones(shape, np.float32)) for shape in ((8, 5), (5, 3)))
    profiler = Profiler(tmp_path)
    for _ in range(2):
        np.testing.assert_array_equal(layer(x, weight).asnumpy(), 5)
    profiler.analyse()
    layer(x, weight)

    line = f"{__file__}:{layer.__wrapped__.__code__.co_firstlineno + 2}"
    _, row = (tmp_path / "profiler/kernels.txt").read_text().splitlines()
    assert row.split()[2] == "2" and "product 8x3x5" in row and "ReLU" in row and line in row
    assert profiler.table().splitlines()[1] == row
    first, second = json.loads((tmp_path / "profiler/trace.json").read_text())["traceEvents"]
    assert first["ts"] + first["dur"] <= second["ts"]
    assert first["args"]["bytes"] >= 4 * (40 + 15 + 24) and first["args"]["operations"] >= 240


def test_a_misspelt_option_is_refused():
    profiler = Profiler(start_profile=False, profile_memory=True)
    with pytest.raises(TypeError, match=r"no option 'output_pth'\. Did you mean 'output_path'"):
        Profiler(output_pth="elsewhere")
    with pytest.raises(TypeError, match="prety"):
        profiler.analyse(prety=True)


def test_stopping_calls_the_handler_once(tmp_path):
    calls = []

    def save(profiler):
        calls.append(profiler)
        profiler.analyse(pretty=True)

    with Profiler(tmp_path, on_trace_ready=save) as profiler:
        ops.tanh(ops.ones(3))
    profiler.stop()
    assert calls == [profiler]
    assert '\n      "name": "Tanh"' in (tmp_path / "profiler/trace.json").read_text()


def test_nothing_is_recorded_before_the_start():
    profiler, x = Profiler(start_profile=False), ops.ones(3)
    ops.exp(x)
    with profiler:
        ops.tanh(x)
    assert "Tanh" in profiler.table() and "Exp" not in profiler.table()
