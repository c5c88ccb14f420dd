"""Memory on the GPU that is shared through DLPack and the CUDA Array Interface."""

import copy
import ctypes
import gc
import struct
import types
import weakref

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, from_dlpack, utils
from sporule._core import dlpack
from sporule._core.state import process
from sporule_runtime.cuda.device import Allocation
from sporule_runtime.dtypes import BFLOAT16
from tests.contexts import within_context

from .fake_driver import LEGACY, real

X = np.arange(12, dtype=np.float32).reshape(3, 4)


def contents(capsule):
    """The fields of a capsule, in the order of `dlpack.h`."""
    name = dlpack._name_of(capsule)
    start, flags = dlpack._address_in(capsule, name), None
    if name == b"dltensor_versioned":
        major, _, _, _, flags = struct.unpack("IIPPQ", ctypes.string_at(start, 32))
        assert major == 1
        start += 32
    fields = struct.unpack("PiiiBBHPPQ", ctypes.string_at(start, 48))
    data, kind, number, ndim, code, bits, lanes, *lists, offset = fields
    shape, strides = (x and tuple((ctypes.c_int64 * ndim).from_address(x)) for x in lists)
    found = {"pointer": data + offset, "place": (kind, number), "type": (code, bits, lanes)}
    return types.SimpleNamespace(**found, shape=shape, strides=strides, flags=flags)


def at(pointer, count=12):
    """The fake card's memory, as a task in one of its streams sees it."""
    return np.frombuffer((ctypes.c_float * count).from_address(pointer), np.float32)


def read(pointer, count=12):
    values = np.empty(count, np.float32)
    process.options.device.download(values.ctypes.data, pointer, values.nbytes)
    return values.tolist()


def write(pointer, *values):
    values = np.float32(values)
    process.options.device.upload(pointer, values.ctypes.data, values.nbytes)


def side_stream(card):
    process.options.device.enter()
    return int(card.cuStreamCreate(real.CUstream_flags.CU_STREAM_NON_BLOCKING.value)[1])


class Foreign:
    """Another library's array, which has the CUDA Array Interface."""

    def __init__(self, values=X, offset=0, **keys):
        device = process.options.device
        device.enter()
        self.memory = Allocation(device, values.nbytes)
        self.pointer = self.memory.pointer
        device.upload(self.pointer, values.ctypes.data, values.nbytes)
        device.synchronize()
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (self.pointer + offset, False),
            "shape": values.shape,
            "typestr": values.dtype.str,
        } | keys


class ForeignTensor(Foreign):
    """One that has DLPack too."""

    def __dlpack_device__(self):
        return dlpack.place_of(self.memory.device)

    def __dlpack__(self, stream=None, **options):
        self.asked_for = stream
        described = dlpack._Described(self.__cuda_array_interface__, self)
        head = dlpack._head_of(capsule := np.asarray(described).__dlpack__(**options))
        head.device_type, head.device_id = self.__dlpack_device__()
        return capsule


def pointer_by_dlpack(tensor):
    return contents(capsule := utils.to_dlpack(tensor)).pointer, capsule


def pointer_by_interface(tensor):
    return tensor.__cuda_array_interface__["data"][0], tensor


exports = pytest.mark.parametrize("export", [pointer_by_dlpack, pointer_by_interface])
imports = pytest.mark.parametrize("kind", [ForeignTensor, Foreign])


@exports
def test_an_export_shows_each_side_what_the_other_writes(device, export):
    x = Tensor(X) + 1
    pointer, _owner = export(x)
    assert read(pointer) == (X + 1).ravel().tolist()
    for value in (-1, -2):
        write(pointer, value)
        assert (x.tolist()[0][0], (x + 1).tolist()[0][0]) == (value, value + 1)
    x.add_(1)
    assert read(pointer, 2) == [-1, 3]


@imports
def test_an_import_shows_each_side_what_the_other_writes(device, kind):
    x = from_dlpack(source := kind())
    assert x.tolist() == X.tolist()
    write(source.pointer, -5)
    assert (x.tolist()[0][0], (x + 1).tolist()[0][0]) == (-5, -4)
    x.add_(1)
    assert read(source.pointer, 2) == [-4, 2]


@pytest.mark.parametrize("make", [Tensor, Parameter, Tensor.from_numpy])
def test_numpy_and_another_library_can_write_to_one_tensor(device, make):
    x = make(X.copy())
    array, (pointer, _owner) = x.asnumpy(), pointer_by_dlpack(x)
    write(pointer, 7)
    array[0, 1] = 8
    sporule.runtime.synchronize()
    assert read(pointer, 3) == [7, 8, 2]
    x.add_(1)
    assert array[0].tolist() == [8, 9, 3, 4]


def test_numpy_still_shares_the_hosts_copy(device):
    x = Tensor(X) + 1
    np.from_dlpack(x)[0, 0] = 5
    np.from_dlpack(x, device="cpu")[0, 1] = 6
    assert (x + 1).tolist()[0] == [6, 7, 4, 5]
    assert contents(_capsule := x.__dlpack__(stream=1, dl_device=(1, 0))).place == (1, 0)
    y = from_dlpack(array := X.copy())
    y.add_(1)
    assert array[0, 0] == 1


def test_a_loan_outlasts_a_stay_on_the_cpu_and_then_ends(device):
    x = Tensor(X) + 1
    pointer, capsule = pointer_by_dlpack(x)
    write(pointer, 7)
    with within_context(device_target="CPU"):
        x.add_(1)
        assert not hasattr(x, "__cuda_array_interface__") and x.__dlpack_device__() == (1, 0)
    sporule.runtime.synchronize()
    assert read(pointer, 2) == [8, 3]
    write(pointer, 9)
    del capsule
    assert x.tolist()[0][:2] == [9, 3] and type(x._array.storage.mirror) is Allocation
    assert (x + 1).tolist()[0][:2] == [10, 4]


def test_views_keep_their_places_and_strides(device):
    x = Tensor(X) + 1
    view, (start, _owner) = x.T[1:, ::2], pointer_by_dlpack(x)
    found = contents(_capsule := view.__dlpack__(stream=None, max_version=(1, 0)))
    assert (found.pointer, found.shape, found.strides) == (start + 4, (3, 2), (1, 8))
    assert (found.type, found.flags) == ((2, 32, 1), 0)
    interface = view.__cuda_array_interface__
    assert (interface["data"], interface["strides"]) == ((start + 4, False), (4, 32))
    assert x.__cuda_array_interface__["strides"] is None
    assert copy.deepcopy(x).tolist() == x.tolist()


@imports
def test_an_import_may_run_backwards_and_leaves_its_gaps_alone(device, kind):
    x = from_dlpack(source := kind(offset=36, shape=(3,), strides=(-16,)))
    array = x.asnumpy()
    assert array.tolist() == (x + 0).tolist() == [9, 5, 1]
    write(source.pointer + 8, -1)
    array[0] = 0
    x.add_(1)
    assert read(source.pointer) == [0, 2, -1, 3, 4, 6, 6, 7, 8, 1, 10, 11]


@pytest.mark.parametrize(
    ("dtype", "described"),
    [
        (sporule.bfloat16, (4, 16, 1)),
        (sporule.float16, (2, 16, 1)),
        (sporule.bool_, (6, 8, 1)),
        (sporule.int64, (0, 64, 1)),
        (sporule.complex64, (5, 64, 1)),
    ],
)
def test_dtypes_go_out_and_come_back(device, dtype, described):
    x = Tensor(X, dtype)
    capsule = utils.to_dlpack(x)
    assert contents(capsule).type == described
    holder = types.SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__)
    for twin in (from_dlpack(capsule), from_dlpack(holder), from_dlpack(Foreign(x.asnumpy()))):
        assert twin.dtype is dtype and twin.tolist() == x.tolist()


def test_tensors_with_no_axes_or_no_elements(device):
    assert from_dlpack(utils.to_dlpack(Tensor(2.0))).item() == 2
    empty = Tensor(X[:0])
    assert pointer_by_dlpack(empty)[0] == pointer_by_interface(empty)[0] == 0
    assert from_dlpack(utils.to_dlpack(empty)).shape == empty.asnumpy().shape == (0, 4)


def test_memory_that_comes_back_is_known_to_overlap(device):
    x = Tensor(X[:, :3])
    twin = from_dlpack(utils.to_dlpack(x.T))
    x.add_(twin)
    assert x.tolist() == twin.tolist() == (X[:, :3] + X[:, :3].T).tolist()


def test_a_copy_is_made_on_request_or_where_writes_are_not_allowed(device):
    x = Tensor(X)
    found = contents(_capsule := x.__dlpack__(stream=None, max_version=(1, 0), copy=True))
    assert found.flags == 2 and found.pointer != pointer_by_dlpack(x)[0]
    assert read(found.pointer) == X.ravel().tolist()
    fixed, repeated = Foreign(), Foreign(strides=(0, 4))
    fixed.__cuda_array_interface__["data"] = fixed.pointer, True
    for source, values in ((fixed, X), (repeated, X[[0, 0, 0]])):
        y = from_dlpack(source)
        y.add_(1)
        assert y.tolist() == (values + 1).tolist() and read(source.pointer) == X.ravel().tolist()


def test_a_graph_takes_an_import_as_an_argument_or_as_a_constant(device):
    source = Foreign()
    add = sporule.jit(lambda x: x + from_dlpack(source))
    assert add(from_dlpack(source)).tolist() == (X * 2).tolist()


@exports
def test_a_failure_is_raised_by_an_export(device, export):
    sound, lost = Tensor(X), Tensor(X)[Tensor([3])]
    for tensor in (sound, lost):
        with pytest.raises(IndexError, match="index 3"):
            export(tensor)
    pointer, _owner = export(sound)
    assert read(pointer) == X.ravel().tolist()


@pytest.mark.parametrize(
    ("keys", "error", "words"),
    [
        ({"mask": object()}, TypeError, "has a mask"),
        ({"typestr": ">f4"}, TypeError, "type >f4"),
        ({"offset": 2}, ValueError, "multiples of its elements' 4 bytes"),
        ({"strides": (6, 4)}, ValueError, "multiples of"),
        ({"data": (X.ctypes.data, False)}, ValueError, "is not on GPU 0"),
    ],
)
def test_an_interface_that_kernels_cannot_use_is_refused(device, keys, error, words):
    with pytest.raises(error, match=words):
        from_dlpack(Foreign(**keys))


def test_pytorch_shares_a_tensor_both_ways(device):
    torch = pytest.importorskip("torch")
    x = Tensor(X, sporule.bfloat16) + 1
    theirs = torch.from_dlpack(x.T if device.stream else utils.to_dlpack(x.T))
    assert theirs.is_cuda == bool(device.stream)
    theirs *= 2
    x.add_(1)
    assert theirs.T.tolist() == x.tolist() == (X * 2 + 3).tolist()
    ours = from_dlpack((doubled := theirs * 2)[1:])
    ours.add_(1)
    assert doubled[1:].tolist() == ours.tolist() == (X * 4 + 7).T[1:].tolist()


# The tests below need streams or several cards, so they use the fake driver.


def test_sharing_neither_copies_nor_waits(card):
    x, source = Tensor(X) + 1, ForeignTensor()
    card.calls.clear()
    assert x.__dlpack_device__() == contents(_capsule := x.__dlpack__(stream=1)).place == (2, 0)
    assert x.__cuda_array_interface__["stream"] == process.options.device.stream
    for _ in range(2):
        from_dlpack(source) + 1
    assert source.asked_for == process.options.device.stream
    assert not [name for name in card.calls if "Memcpy" in name or "Synchronize" in name]


@pytest.mark.parametrize("named", [None, LEGACY, "side", -1])
def test_the_readers_stream_waits_for_the_result_unless_it_declines(card, named):
    x, seen = Tensor(X) + 1, []
    stream = LEGACY if named in (None, LEGACY) else side_stream(card)
    pointer = contents(
        _capsule := x.__dlpack__(stream=stream if named == "side" else named)
    ).pointer
    card.streams.queue(stream, lambda: seen.append(at(pointer)[5]))
    card.cuStreamSynchronize(real.CUstream(stream))
    assert (seen == [6]) == (named != -1)


def test_the_default_stream_stays_in_order_with_ours(card):
    x, seen = Tensor(X) + 1, []
    pointer, _owner = pointer_by_interface(x)
    card.streams.queue(LEGACY, lambda: at(pointer).fill(3))
    x.add_(1)
    card.streams.queue(LEGACY, lambda: seen.append(at(pointer)[0]))
    assert x.tolist()[0][0] == 4 and seen == [4]


def test_an_import_waits_for_the_stream_that_its_interface_names(card):
    source = Foreign(stream=(stream := side_stream(card)))
    card.streams.queue(stream, lambda: at(source.pointer).fill(3))
    assert (from_dlpack(source) + 1).tolist()[0] == [4] * 4


def test_an_export_is_freed_only_after_its_reader_and_the_readers_work(card):
    stream, seen = side_stream(card), []
    pointer = contents(capsule := (Tensor(X) + 1).__dlpack__(stream=stream)).pointer
    sporule.runtime.empty_cache()
    assert pointer in card.memory
    card.streams.queue(stream, lambda: seen.append(at(pointer)[5]))
    del capsule
    process.options.device.enter()
    assert seen == [6] and pointer not in card.memory


def test_an_interface_stays_valid_if_its_tensor_gets_other_memory(card):
    pointer, x = pointer_by_interface(Tensor(X))
    x.data = Tensor([1.0])
    sporule.runtime.empty_cache()
    assert read(pointer) == X.ravel().tolist()


@imports
def test_an_import_is_given_back_only_after_the_work_that_reads_it(card, kind):
    result, owner = from_dlpack(source := kind()) + 1, weakref.ref(source)
    del source
    gc.collect()
    process.options.device.enter()
    assert owner() is not None
    assert result.tolist() == (X + 1).tolist() and owner() is None


def test_memory_on_another_card_is_refused_and_its_capsule_left_whole(card):
    x, card.cards = Tensor(X), 2
    source, capsule = Foreign(), utils.to_dlpack(x)
    for context in ({"device_id": 1}, {"device_target": "CPU"}):
        for offered in (source, capsule, ForeignTensor()):
            with within_context(**context), pytest.raises(ValueError, match=r"GPU"):
                from_dlpack(offered)
    with within_context(device_id=1), pytest.raises(RuntimeError, match="another library shares"):
        x + 1
    with pytest.raises(BufferError, match=r"cannot be shared on \(2, 1\)"):
        x.__dlpack__(dl_device=(2, 1))
    assert from_dlpack(capsule).tolist() == X.tolist()


def test_nvidias_readers_understand_both_protocols(card):
    from cuda.core.utils import StridedMemoryView
    from numba.cuda import types as numba_types
    from numba.cuda.typing.typeof import typeof

    x = Tensor(X)[1:, :3].T
    interface = x.__cuda_array_interface__
    view = StridedMemoryView.from_dlpack(x, stream_ptr=-1)
    assert (view.ptr, view.shape, view.strides) == (interface["data"][0], (3, 2), (1, 4))
    assert view.is_device_accessible and view.device_id == 0 and not view.readonly
    assert StridedMemoryView.from_dlpack(Tensor(X, sporule.bfloat16), -1).dtype == BFLOAT16
    holder = types.SimpleNamespace(__cuda_array_interface__=interface)
    assert typeof(x) == typeof(holder) == numba_types.Array(numba_types.float32, 2, "A")
