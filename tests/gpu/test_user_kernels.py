"""Users' own Numba kernels, on both devices."""

import re

import numpy as np
import pytest
from numba import cuda, float32, njit

import sporule
from sporule import Parameter, Tensor, nn, ops
from sporule._guards.library_objects import is_numba_function
from sporule_compiler.pipeline.stages import StagedProgram
from sporule_runtime import timeline
from tests.contexts import within_context
from tests.test_examples import run_other


@njit
def scale_on_cpu(x, factor, out, total):
    out[:] = x * factor[()]
    total[()] += x.sum()


@cuda.jit(device=True)
def place():
    return cuda.grid(1)


@cuda.jit
def scale_on_gpu(x, factor, out, total):
    row, column = divmod(place(), x.shape[1])
    if row < x.shape[0]:
        out[row, column] = x[row, column] * factor[()]


def scale(func):
    return ops.Custom(
        func,
        lambda x, factor: (x, ()),
        lambda x, factor: (x, x),
        "numba",
        lambda x, factor, out, dout: (dout[0] * factor, (dout[0] * x).sum()),
    )


@pytest.fixture(params=["CPU", "GPU"])
def either(request, device):
    with within_context(device_target=request.param):
        yield request.param


@pytest.fixture
def stays_native(monkeypatch):
    monkeypatch.setattr(StagedProgram, "run", None)


class Scaled(nn.Cell):
    def __init__(self, func):
        super().__init__()
        self.op, self.factor = scale(func), Parameter(np.float32(3))

    def construct(self, x):
        return (self.op(ops.relu(x).T, self.factor)[0] ** 2).sum()


@pytest.mark.usefixtures("stays_native")
def test_a_kernel_has_gradients_at_any_size(either, mode, traced):
    network = Scaled({"CPU": scale_on_cpu, "GPU": scale_on_gpu})
    network.set_inputs(Tensor(shape=[None, 3], dtype=sporule.float32))
    step = sporule.value_and_grad(network, 0, network.factor)
    for rows in (2, 5, 100, 0, 7):
        x = np.arange(rows * 3, dtype=np.float32).reshape(rows, 3) % 5 - 1
        loss, (for_x, for_factor) = step(Tensor(x))
        x = np.maximum(x, 0)
        assert (loss.item(), for_factor.item()) == (9 * (x**2).sum(), 6 * (x**2).sum())
        np.testing.assert_array_equal(for_x.asnumpy(), 18 * x)
    assert traced() <= 2


@pytest.mark.parametrize("settings", [{}, {"stop_at_nan": True}], ids=str)
def test_a_cpu_kernel_serves_both_devices_and_its_outputs_start_at_zero(either, settings):
    with within_context(**settings):
        for _ in range(2):
            out, total = scale(scale_on_cpu)(Tensor([[1, 2]]), Tensor(2))
            assert (out.tolist(), total.item()) == ([[2, 4]], 3)


@pytest.mark.parametrize("dtype", [sporule.float16, sporule.bfloat16], ids=str)
def test_a_kernel_sees_halves_as_float32(dtype):
    out, total = scale(scale_on_cpu)(Tensor([[2048, 1, 1]], dtype), Tensor(2, dtype))
    assert (out.dtype, total.dtype, out.tolist()) == (dtype, dtype, [[4096, 2, 2]])
    assert total.item() == Tensor(2050, dtype).item()


def test_an_op_that_is_made_in_a_graph_is_captured(traced):
    @sporule.jit
    def function(x):
        return ops.Custom(checked_root, [2], np.float32, "numba")(x) + 1

    for _ in range(2):
        assert function(Tensor([4.0, 9.0])).tolist() == [3, 4]
    assert traced() == 1


def test_vmap_calls_the_function_for_each_sample(either):
    op = ops.Custom(checked_root, (2,), sporule.float32, "numba")
    assert sporule.vmap(op)(Tensor([[1.0, 4.0], [9.0, 16.0]])).tolist() == [[1, 2], [3, 4]]


@cuda.jit(launch_bounds=8)
def sum_rows(x, out):
    kept = cuda.shared.array(8, float32)
    kept[cuda.threadIdx.x] = x[cuda.blockIdx.y, cuda.threadIdx.x]
    cuda.syncthreads()
    cuda.atomic.add(out, cuda.blockIdx.y, kept[7 - cuda.threadIdx.x])


@pytest.mark.usefixtures("device", "stays_native")
def test_a_grid_of_ones_own_follows_dynamic_sizes():
    op = ops.Custom(
        sum_rows, lambda x: x[:1], sporule.float32, "numba", grid=lambda x: ((1, x[0]), 8)
    )
    function = sporule.jit(lambda x: op(x + 1) * 2, Tensor(shape=[None, 8], dtype=sporule.float32))
    for rows in (3, 1, 6, 3):
        assert function(ops.ones((rows, 8))).tolist() == [32] * rows


@njit
def checked_root(x, out):
    if x.min() < 0:
        raise ValueError(f"{len(x)} numbers, and one is negative")
    out[:] = np.sqrt(x)


def test_an_exception_reaches_the_caller_and_changes_no_parameter(mode):
    class Roots(nn.Cell):
        def __init__(self):
            super().__init__()
            self.op, self.total = (
                ops.Custom(checked_root, (2,), sporule.float32, "numba"),
                Parameter(np.zeros(2, "f")),
            )

        def construct(self, x):
            while x.max() > 2:
                x = self.op(x)
            self.total += x
            return x

    network = Roots()
    assert network(Tensor([16.0, 1.0])).tolist() == [2, 1]
    with pytest.raises(ValueError, match="2 numbers, and one is negative") as caught:
        network(Tensor([16.0, -1.0]))
    assert "checked_root" in caught.value.__notes__[0]
    assert network.total.tolist() == [2, 1]


def test_the_profiler_names_the_kernel(either):
    timeline.listen(events := [])
    try:
        Scaled({"CPU": scale_on_cpu, "GPU": scale_on_gpu})(ops.ones((2, 2)))
    finally:
        timeline.ignore(events)
    assert ("scale_on_cpu",) in [event.work.operators for event in events]


def op_of(func, dtype=sporule.float32, shape=(2,), **options):
    return ops.Custom(func, shape, dtype, "numba", **options)


def test_guards_do_not_load_numbas_driver():
    from numba.cuda.cudadrv.driver import driver

    assert list(map(is_numba_function, [driver, sum_rows, checked_root])) == [False, True, True]


def lone(func, dtype=sporule.float32, **options):
    return op_of(func, dtype, **options)(ops.ones(2, dtype))


def test_export_names_the_kernel_as_the_cause(tmp_path):
    network, path = Scaled(scale_on_cpu), str(tmp_path / "network")
    with pytest.raises(NotImplementedError, match="'Custom', a Numba kernel"):
        sporule.export(network, ops.ones((2, 2)), file_name=path, file_format="ONNX")


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda: lone(np.sqrt), TypeError, "an @njit function"),
        (lambda: lone({"GPU": checked_root}), TypeError, "an @njit function"),
        (lambda: lone(sum_rows), RuntimeError, "'sum_rows' is a CUDA kernel"),
        (lambda: lone(njit(lambda x, out: x + 1)), TypeError, "return nothing"),
        (lambda: lone(checked_root, sporule.complex64), TypeError, "'Custom'.*integers or floats"),
        (lambda: lone(scale_on_cpu), TypeError, r"2 arrays.*\(x, factor, out, total\)"),
        (lambda: lone(checked_root, shape=2), TypeError, "'Custom', 'out_shape'.*got 2"),
        (lambda: lone(checked_root, shape=(-1,)), ValueError, "no negative size"),
        (lambda: lone(sum_rows, grid=(-1, 8)), ValueError, "beyond CUDA's limits"),
        (lambda: sporule.vmap(op_of(sum_rows))(ops.ones((3, 2))), NotImplementedError, "@njit"),
        (lambda: lone(checked_root, grid=(1, 1)), ValueError, "no @cuda.jit kernel"),
        (lambda: lone(sum_rows, grid=7), ValueError, r"\(blocks, threads\)"),
        (lambda: lone(sum_rows, grid=(1, (64, 64))), ValueError, "beyond CUDA's limits"),
        (lambda: ops.Custom(checked_root, func_type="numba"), ValueError, "out_shape"),
        (
            lambda: sporule.grad(ops.Custom(checked_root, (2,), sporule.float32, "numba"))(
                ops.ones(2)
            ),
            NotImplementedError,
            "'bprop'",
        ),
    ],
)
def test_mistakes_are_named(action, error, words):
    with pytest.raises(error, match=words):
        action()


@pytest.mark.usefixtures("device")
def test_the_example_trains_to_the_same_loss_on_both_devices():
    printed = [run_other("custom_kernel", "--device", x, "--steps", "25") for x in ("CPU", "GPU")]
    (first, last), on_gpu = ([*map(float, re.findall(r"\d+\.\d+", text))] for text in printed)
    assert last < 0.8 * first
    np.testing.assert_allclose(on_gpu, [first, last], atol=2e-4)
