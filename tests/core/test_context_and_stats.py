import warnings

import pytest

import sporule
from sporule import Tensor, context, nn
from tests.fresh_process import run_code

KEYS = ("mode", "device_target", "runtime_num_threads", "save_graphs", "device_id")


def current():
    return {key: context.get_context(key) for key in KEYS}


@pytest.fixture(autouse=True)
def restored_context():
    before = current()
    yield
    context.set_context(**before)


def test_a_new_process():
    run_code("""
        import sporule

        assert sporule.get_context("mode") == sporule.PYNATIVE_MODE == 1
        assert sporule.get_context("device_target") == "CPU"
        assert sporule.get_context("runtime_num_threads") >= 1
        assert sporule.get_seed() is None
        assert set(sporule.stats().values()) == {0}
    """)


def test_settings_are_read_back():
    wanted = dict(zip(KEYS, (sporule.GRAPH_MODE, "CPU", 3, True, 2)))
    context.set_context(**wanted)
    assert current() == wanted


def test_a_missing_gpu_warns_once_and_the_cpu_computes():
    code = """
        import warnings

        import sporule

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for mode in (sporule.GRAPH_MODE, sporule.PYNATIVE_MODE):
                sporule.set_context(mode=mode, device_target="GPU")
                assert sporule.nn.ReLU()(sporule.Tensor([-1.0, 2.0])).tolist() == [0, 2]
        (warning,) = caught
        assert "CPU" in str(warning.message) and warning.filename == "<string>"
        assert sporule.get_context("device_target") == "GPU"
        assert sporule.stats()["cuda_launches"] == 0
    """
    run_code(code, CUDA_VISIBLE_DEVICES="", SPORULE_GPU="auto")


@pytest.mark.parametrize(
    ("setting", "error", "words"),
    [
        ({"device_target": "Ascend"}, ValueError, "'CPU' or 'GPU'.*Ascend"),
        ({"device_target": "TPU"}, ValueError, "device_target.*TPU"),
        ({"device_target": 0}, TypeError, "device_target"),
        ({"mode": 2}, ValueError, "GRAPH_MODE or PYNATIVE_MODE"),
        ({"mode": "graph"}, TypeError, "mode"),
        ({"runtime_num_threads": 0}, ValueError, "runtime_num_threads"),
        ({"runtime_num_threads": 10**6}, ValueError, "runtime_num_threads"),
        ({"colour": "red"}, ValueError, "colour"),
    ],
)
def test_a_refused_call_changes_nothing(setting, error, words):
    before = current()
    with pytest.raises(error, match=words):
        context.set_context(device_id=5, **setting)
    assert current() == before


def test_an_unknown_key_cannot_be_read():
    with pytest.raises(ValueError, match="colour"):
        context.get_context("colour")


def test_stats_is_a_snapshot():
    counts = sporule.stats()
    assert set(counts) == {"graphs_traced", "kernels_compiled", "eager_fallbacks", "cuda_launches"}
    counts["graphs_traced"] = -1
    assert sporule.stats()["graphs_traced"] >= 0


def test_only_a_first_call_in_graph_mode_traces(mode):
    layer, x, traced = nn.Dense(2, 2), Tensor([[1.0, 2.0]]), sporule.stats()["graphs_traced"]
    layer(x)
    after = sporule.stats()
    assert after["graphs_traced"] - traced == (mode == sporule.GRAPH_MODE)
    layer(x)
    assert sporule.stats() == after


def test_each_eager_fallback_is_counted(monkeypatch):
    @sporule.jit
    def peek(x):
        return Tensor(x.asnumpy() + 1)

    monkeypatch.setenv("SPORULE_STRICT", "0")
    before = sporule.stats()["eager_fallbacks"]
    with warnings.catch_warnings(action="ignore"):
        assert [peek(Tensor([1.0])).item() for _ in range(2)] == [2, 2]
    assert sporule.stats()["eager_fallbacks"] == before + 2
