"""The code that talks to NVIDIA's driver, against a fake one."""

import ctypes
import gc
import inspect
import re
import signal
import threading

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, nn, ops
from sporule_compiler.codegen.cuda import ptx
from sporule_runtime import blocks, memory
from sporule_runtime.cuda import choice, driver
from sporule_runtime.cuda.simulator import Simulator
from tests.contexts import within_context
from tests.distributed import cards
from tests.distributed.launching import succeed

from .fake_driver import FakeDriver, real

X = np.arange(12, dtype=np.float32).reshape(3, 4)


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
    # The other copy clears the status.
    assert card.calls.count("cuMemcpyHtoDAsync") == 2 and "cuStreamSynchronize" not in card.calls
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
    assert list(card.memory) == [choice.choose_gpu(0).status]
    assert not kinds & {real.CUgraph, real.CUgraphExec}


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


def waits(card):
    return sum(card.calls.count(x) for x in ("cuStreamSynchronize", "cuEventSynchronize"))


def test_a_bad_index_is_reported_by_the_next_read_and_leaves_parameters_whole(card):
    step = Step()
    good, *lost = (step(Tensor(index)) for index in ([2, 2], [0, 3], [0, 1], [7]))
    assert not waits(card)
    with pytest.raises(IndexError, match="index 3 is out of range"):
        step.state()
    assert step.state() == ((X * 2).tolist(), (X[2] * 2).tolist())
    assert good.tolist() == (X[[2, 2]] @ X[[2, 2]].T).tolist()
    for result in lost:
        for use in (result.asnumpy, result.sum):
            with pytest.raises(IndexError, match="index 3") as caught:
                use()
            assert "never computed" in caught.value.__notes__[0]
    assert step(Tensor([0])).tolist() == [[56]]


def test_a_bad_index_is_reported_by_synchronize_or_on_request_by_its_call(card):
    step = Step()
    step(Tensor([3]))
    with pytest.raises(IndexError):
        sporule.runtime.synchronize()
    with within_context(pynative_synchronize=True), pytest.raises(IndexError):
        step(Tensor([3]))


def test_training_does_not_wait_and_a_bad_label_changes_no_parameter(card, mode):
    network = nn.Dense(4, 3)
    optimizer = nn.Adam(network.trainable_params())
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.CrossEntropyLoss()), optimizer)
    for _ in range(3):
        step(Tensor(X), Tensor(np.int32([0, 1, 2])))
    assert not waits(card)
    before = [x.tolist() for x in step.get_parameters()]
    loss = step(Tensor(X), Tensor(np.int32([0, 1, 5])))
    with pytest.raises(IndexError, match="5 is out of range"):
        float(loss)
    assert [x.tolist() for x in step.get_parameters()] == before


def test_a_decoder_neither_waits_nor_captures_again_as_it_grows(card):
    class Decoder(nn.Cell):
        def __init__(self):
            super().__init__()
            self.table, self.cache = Parameter(X), Parameter(np.zeros((40, 4), np.float32))

        @sporule.jit
        def construct(self, token, start):
            self.cache[start : start + 1] = x = self.table[token]
            keys = self.cache[: start + 1]
            return (ops.softmax(x @ keys.T / 100) @ keys).sum(1).long() * 7 % 3

    def generate(decoder):
        tokens = [Tensor([1])]
        for start in range(30):
            tokens.append(decoder(tokens[-1], sporule.mutable(start)))
        return tokens

    tokens = generate(Decoder())
    assert (waits(card), card.calls.count("cuGraphInstantiate")) == (0, 1)
    with within_context(device_target="CPU"):
        assert [x.item() for x in tokens] == [x.item() for x in generate(Decoder())]


def test_uploads_reuse_pinned_memory_only_once_the_card_has_read_it(card, monkeypatch):
    monkeypatch.setattr(driver, "_PINNED_BYTES", 1024)
    monkeypatch.setattr(driver, "_MOST_PINNED", 3)
    arrays = [np.arange(n, n + 700, dtype=np.float32) for n in range(5)]
    results = [-Tensor(array) for array in arrays]
    assert card.calls.count("cuMemHostAlloc") == 3
    np.testing.assert_array_equal([x.asnumpy() for x in results], np.negative(arrays))


def test_a_read_leaves_a_tensor_on_the_card(card, monkeypatch):
    x = Tensor(X) + 1
    sporule.runtime.synchronize()
    allocated, targets, upload = sporule.runtime.memory_allocated(), [], card._cuMemcpyHtoDAsync
    monkeypatch.setattr(card, "_cuMemcpyHtoDAsync", lambda *x: targets.append(x[0]) or upload(*x))
    mirror = x._array.storage.mirror
    kept = x.asnumpy()
    assert sporule.runtime.memory_reserved() >= sporule.runtime.memory_allocated() == allocated
    assert (x * x).sum().item() == (kept * kept).sum()
    del kept
    assert x.max().item() == 12
    assert x._array.storage.mirror is mirror and mirror.pointer not in targets


def test_a_large_tensor_stays_on_the_card_when_it_is_read(card, monkeypatch):
    monkeypatch.setattr("sporule_runtime.cuda.device._MOST_REMEMBERED", 0)
    x = Tensor(X) + 1
    pointer = x._array.storage.mirror.pointer
    x.asnumpy()[0, 0] = 9
    assert (x + 1).tolist()[0][:2] == [10, 3] and x._array.storage.mirror.pointer == pointer
    uploads = card.calls.count("cuMemcpyHtoDAsync")
    assert (x + 1).tolist()[0][0] == 10 and card.calls.count("cuMemcpyHtoDAsync") == uploads


def test_the_counters_follow_tensors_and_empty_cache_gives_the_rest_back(device):
    runtime, x = sporule.runtime, Tensor(np.ones((512, 512), np.float32)) + 1
    gc.collect()
    runtime.empty_cache()
    runtime.reset_peak_memory_stats()
    allocated, reserved = runtime.memory_allocated(), runtime.memory_reserved()
    results = [x + 1 for _ in range(3)]
    assert runtime.memory_reserved() >= runtime.memory_allocated() == allocated + (3 << 20)
    del results
    runtime.empty_cache()
    assert (runtime.memory_allocated(), runtime.memory_reserved()) == (allocated, reserved)
    assert runtime.max_memory_allocated() == allocated + (3 << 20)


def test_the_peak_of_the_pool_is_noted_before_it_shrinks(card):
    runtime = sporule.runtime
    Tensor(np.ones((512, 512), np.float32)) + 1
    runtime.empty_cache()
    assert (runtime.memory_reserved(), runtime.max_memory_reserved()) == (1 << 20, 3 << 20)


def test_synchronize_waits_for_all_that_is_queued(card):
    _, stream = Tensor(X) + 1, choice.choose_gpu(0).stream
    assert not card.streams.has_reached(card.streams.now[stream])
    sporule.runtime.synchronize()
    assert card.streams.has_reached(card.streams.now[stream])


def test_ctrl_c_does_not_leave_a_capture_open(card, monkeypatch, request):
    # A job in the background starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))

    def interrupted(*arguments):
        begin(*arguments)
        signal.raise_signal(signal.SIGINT)

    step, begin = Step(), card._cuStreamBeginCapture
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(card, "_cuStreamBeginCapture", interrupted)
        step(Tensor([1]))
    assert step(Tensor([0])).tolist() == [[14]]


def test_ctrl_c_does_not_lose_a_failure(card, monkeypatch):
    def interrupted(status):
        clear(status)
        raise KeyboardInterrupt

    result, clear = Step()(Tensor([3])), choice.choose_gpu(0)._clear
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(choice.choose_gpu(0), "_clear", interrupted)
        result.asnumpy()
    with pytest.raises(IndexError, match="index 3"):
        result.asnumpy()


def test_a_result_on_the_card_takes_no_memory_on_the_host(card):
    x = ops.ones((1000, 100))
    before = blocks.unread.usage().allocated
    results = [x + x for _ in range(3)]
    assert blocks.unread.usage().allocated - before >= 3 * 400_000
    assert results[0].sum().item() == 200_000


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
    before, devices = sporule.get_context("device_target"), len(memory.devices)
    with pytest.raises(RuntimeError, match=rf"^No usable GPU: [^\n]*{words}[^\n]*\.$"):
        sporule.set_context(device_target="GPU")
    assert sporule.get_context("device_target") == before
    assert len(memory.devices) == devices


def test_a_card_that_is_not_there(fake):
    with pytest.raises(RuntimeError, match="device_id is 1, and the driver finds 1 card"):
        sporule.set_context(device_target="GPU", device_id=1)


def test_a_tensor_follows_the_context_to_another_card(card):
    x, card.cards = Tensor(X) + 1, 2
    with within_context(device_id=1):
        y = x + 1
    assert (y + 1).tolist() == (X + 3).tolist() and card.opened == [0, 1]


def test_each_rank_opens_only_the_card_of_its_local_rank():
    succeed(3, cards.check_all)


def test_the_simulator_notices_a_copy_or_a_write_past_an_allocation():
    simulator, host = Simulator(), np.zeros(2, np.int32)
    pointer = simulator.allocate(4)
    with pytest.raises(RuntimeError, match="past an allocation of 4 bytes"):
        simulator.download(host.ctypes.data, pointer, 8)
    ctypes.memset(pointer, 0, 5)
    with pytest.raises(RuntimeError, match="past an allocation of 4 bytes"):
        simulator.free(pointer)
