"""The code that talks to NVIDIA's driver, against a fake one."""

import ctypes
import functools
import gc
import inspect
import re
import threading

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, nn, ops
from sporule_compiler.codegen.cuda import ptx
from sporule_runtime.cuda import choice, driver
from sporule_runtime.cuda.simulator import Simulator
from tests.contexts import within_context

from .fake_driver import FakeDriver, real

X = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.fixture
def fake(monkeypatch):
    kernels, cubin_of = {}, ptx.cubin_of

    def noting(kernel, words, capability):
        symbol, cubin = cubin_of(kernel, words, capability)
        kernels[symbol] = kernel, words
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


class Step(nn.Cell):
    """Several kernels, two of which write state."""

    def __init__(self):
        super().__init__()
        self.table, self.total = Parameter(X), Parameter(np.zeros(4, np.float32))

    @sporule.jit
    def construct(self, index):
        rows = self.table[index]
        self.total += rows.sum(0)
        self.table *= 2
        return rows @ rows.T

    def state(self):
        return self.table.tolist(), self.total.tolist()


def test_the_fake_has_every_call_that_the_driver_code_makes():
    made = set(re.findall(r"\bcu[A-Z]\w+", inspect.getsource(driver)))
    assert made == {name[1:] for name in vars(FakeDriver) if name.startswith("_cu")}


def test_the_fake_refuses_what_the_bindings_refuse(fake):
    with pytest.raises(TypeError):
        fake.cuMemAllocAsync("many", real.CUstream(1))


def test_a_step_is_captured_once_and_replayed_on_new_tensors(card):
    step = Step()
    results = [step(Tensor([n, 0])) for n in range(3)]
    assert [card.calls.count(x) for x in ("cuGraphInstantiate", "cuGraphLaunch")] == [1, 3]
    for n, result in enumerate(results):
        rows = X[[n, 0]] * 2**n
        np.testing.assert_array_equal(result.asnumpy(), rows @ rows.T)


def test_tensors_stay_on_the_card(card):
    x = Tensor(X)
    for _ in range(5):
        x = x + x
    assert card.calls.count("cuMemcpyHtoDAsync") == 1 and "cuStreamSynchronize" not in card.calls
    np.testing.assert_array_equal(x.asnumpy(), X * 32)


def test_direct_launches_give_way_to_a_graph(card):
    function = sporule.jit(lambda x: (x.sum(0), x @ x.T))
    for n in range(3):
        np.testing.assert_array_equal(function(Tensor(X + n))[1].asnumpy(), (X + n) @ (X + n).T)
    assert card.calls.count("cuGraphLaunch") == 2


def test_memory_and_graphs_are_given_back(card):
    Step()(Tensor([0]))
    gc.collect()
    (Tensor(X) + Tensor(X)).asnumpy()
    choice.choose_gpu(0).enter()
    kinds = {kind for kind, _ in card.objects.values()}
    assert not card.memory and not kinds & {real.CUgraph, real.CUgraphExec}


def test_another_thread_can_compute(card):
    x, results = Tensor(X) * 2, []
    thread = threading.Thread(target=lambda: results.append((x + 1).asnumpy()))
    thread.start()
    thread.join()
    np.testing.assert_array_equal(results, [X * 2 + 1])


def test_a_kernel_is_assembled_once(fake, monkeypatch, tmp_path):
    monkeypatch.setenv("SPORULE_CACHE_DIR", str(tmp_path))
    for attempt in range(2):
        choice._card.cache_clear()
        with within_context(device_target="GPU"):
            assert ops.relu(Tensor([-1.0, attempt])).tolist() == [0, attempt]
        monkeypatch.setattr(ptx, "assemble", None)


def test_running_out_of_memory_changes_nothing(card):
    step = Step()
    before, card.room = step.state(), 20_000
    with pytest.raises(MemoryError, match=r"no room for 40,000 more bytes.*shape \(100, 100\)"):
        step(Tensor([0] * 100))
    assert step.state() == before
    assert step(Tensor([0])).tolist() == [[14]]


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("cuLaunchKernel", [None, None, "LAUNCH_OUT_OF_RESOURCES"]),
        ("cuStreamBeginCapture", ["ILLEGAL_STATE"]),
        ("cuGraphInstantiate", ["OUT_OF_MEMORY"]),
        ("cuGraphLaunch", ["INVALID_VALUE"]),
        ("cuModuleLoadData", ["NO_BINARY_FOR_GPU"]),
        ("cuMemAllocAsync", ["NOT_SUPPORTED"]),
        ("cuMemcpyHtoDAsync", [None, "INVALID_VALUE"]),
    ],
)
def test_a_failed_call_is_named_and_leaves_parameters_whole(card, name, errors):
    step = Step()
    before, card.failures[name] = step.state(), list(errors)
    with pytest.raises(RuntimeError, match=f"failed in {name}, with CUDA_ERROR_{errors[-1]}"):
        step(Tensor([1]))
    assert step.state() == before
    step(Tensor([1]))
    assert step.state() == ((X * 2).tolist(), X[1].tolist())


def test_a_kernel_that_faults_is_reported_by_the_read(card):
    result = Tensor(X) + 1
    card.failures["cuStreamSynchronize"] = ["ILLEGAL_ADDRESS"]
    with pytest.raises(RuntimeError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        result.asnumpy()


def test_a_bad_index_leaves_parameters_whole(card):
    step = Step()
    step(Tensor([2, 2]))
    with pytest.raises(IndexError, match="index 3 is out of range"):
        step(Tensor([0, 3]))
    assert step.state() == ((X * 2).tolist(), (X[2] * 2).tolist())


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"cards": 0}, "finds no card"),
        ({"version": 12_040}, "driver is too old"),
        ({"capability": (7, 5)}, "compute capability 7.5, and 8.0"),
        ({"failures": {"cuInit": ["SYSTEM_DRIVER_MISMATCH"]}}, "driver does not start"),
        ({"failures": {"cuDevicePrimaryCtxRetain": ["DEVICE_UNAVAILABLE"]}}, "UNAVAILABLE"),
    ],
)
def test_what_is_missing_is_said_in_one_line(fake, trouble, words):
    vars(fake).update(trouble)
    before = sporule.get_context("device_target")
    with pytest.raises(RuntimeError, match=rf"^No usable GPU: [^\n]*{words}[^\n]*\.$"):
        sporule.set_context(device_target="GPU")
    assert sporule.get_context("device_target") == before


def test_a_card_that_is_not_there(fake):
    with pytest.raises(RuntimeError, match="device_id is 1, and the driver finds 1 card"):
        sporule.set_context(device_target="GPU", device_id=1)


def test_the_simulator_notices_a_copy_or_a_write_past_an_allocation():
    simulator, host = Simulator(), np.zeros(2, np.int32)
    pointer = simulator.allocate(4)
    with pytest.raises(RuntimeError, match="past an allocation of 4 bytes"):
        simulator.download(host.ctypes.data, pointer, 8)
    ctypes.memset(pointer, 0, 5)
    with pytest.raises(RuntimeError, match="past an allocation of 4 bytes"):
        simulator.free(pointer)
