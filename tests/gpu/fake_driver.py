"""A stand-in for `cuda.bindings.driver` that is as strict as a driver, and runs on the simulator.

Work waits in its stream until something waits for it. Each call's arguments first go through
NVIDIA's own binding, and the count of its results is held against that binding's documentation.
"""

import collections
import ctypes
import functools
import itertools
import re
import threading

from cuda.bindings import driver as real

from sporule_compiler.codegen.cuda.loading import function_on
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.device import Call
from sporule_runtime.cuda.simulator import Simulator

LEGACY = 1


@functools.cache
def has_real_driver():
    try:
        real.cuDriverGetVersion()
    except RuntimeError:
        return False
    return True


def check_arguments(name, arguments):
    """A binding converts its arguments before it looks for the driver, which must not get ours."""
    if has_real_driver():
        return
    try:
        getattr(real, name)(*arguments)
    except RuntimeError:
        return
    raise AssertionError(f"{name} did not ask for the driver")


def documented_results(name):
    section = re.search(r"( *)Returns\n *-+\n(.*?)(\n\n|$)", getattr(real, name).__doc__, re.DOTALL)
    return len(re.findall(rf"^{section[1]}\S", section[2], re.MULTILINE))


class Streams:
    """Does only the work that is waited for. A point in time is a count of each stream's tasks."""

    def __init__(self):
        self.now, self.blocking = collections.defaultdict(collections.Counter), set()
        self._tasks = []

    def queue(self, stream, task):
        # The legacy default stream and the blocking streams wait for each other.
        for other in self.blocking if stream == LEGACY else [LEGACY] * (stream in self.blocking):
            self.now[stream] |= self.now[other]
        self.now[stream][stream] += 1
        self._tasks.append((stream, self.now[stream][stream], task))

    def has_reached(self, time):
        return all(number > time[stream] for stream, number, _ in self._tasks)

    def reach(self, time):
        tasks, self._tasks = self._tasks, [x for x in self._tasks if x[1] > time[x[0]]]
        for stream, number, task in tasks:
            if number <= time[stream]:
                task()


class FakeDriver:
    def __init__(self, kernels):
        """`kernels` maps each symbol that was compiled to its entry."""
        self.kernels, self.simulator = kernels, Simulator()
        self.version, self.cards, self.capability, self.room = 13_000, 1, (9, 0), 1 << 30
        # The name of a call, and the errors that its next uses give. None is a success.
        self.failures = {}
        self.calls, self.memory, self.objects = [], {}, {}
        # The cards that have a context, and the card of each allocation.
        self.opened, self._homes = [], {}
        self.streams, self._events, self._reserved = Streams(), {}, 0
        self._capture, self._pinned, self._most_shared = None, [], {}
        # Small numbers are the default streams. Each thread has a current card.
        self._numbers, self._threads, self._checked = itertools.count(16), {}, set()

    def __getattr__(self, name):
        if not re.match(r"cu[A-Z]", name):
            return getattr(real, name)

        def call(*arguments):
            if name not in self._checked:
                check_arguments(name, arguments)
                self._checked.add(name)
            self.calls.append(name)
            count, pending = documented_results(name), self.failures.get(name)
            outcome = (pending and pending.pop(0)) or self._run(name, arguments)
            if isinstance(outcome, str):
                return getattr(real.CUresult, f"CUDA_ERROR_{outcome}"), *[None] * (count - 1)
            results = real.CUresult.CUDA_SUCCESS, *([] if outcome is None else [outcome])
            assert len(results) == count, name
            return results

        return call

    def _run(self, name, arguments):
        if re.match("cu(Mem[^P]|Stream|Module|Launch|Graph|Event|Func|CtxSync)", name):
            assert threading.get_ident() in self._threads, f"{name} has no context"
        if self._capture is not None:
            assert name in ("cuLaunchKernel", "cuStreamEndCapture"), f"{name} during a capture"
        return object.__getattribute__(self, f"_{name}")(*arguments)

    def _new(self, kind, content=None):
        number = next(self._numbers)
        self.objects[number] = kind, content
        return kind(number)

    def _content(self, handle, kind):
        assert self.objects[int(handle)][0] is type(handle) is kind
        return self.objects[int(handle)][1]

    @property
    def _card(self):
        return self._threads[threading.get_ident()]

    def _number_of(self, stream):
        assert int(stream) == LEGACY or self._content(stream, real.CUstream) == self._card
        return int(stream)

    def _queue(self, stream, function, *arguments):
        self.streams.queue(self._number_of(stream), functools.partial(function, *arguments))

    def _require_allocated(self, pointer, nbytes):
        assert any(0 <= pointer - x <= size - nbytes < size for x, size in self.memory.items())

    def _cuInit(self, flags):
        return None if self.cards else "NO_DEVICE"

    def _cuDriverGetVersion(self):
        return self.version

    def _cuDeviceGetCount(self):
        return self.cards

    def _cuDeviceGet(self, ordinal):
        return real.CUdevice(ordinal)

    def _cuDeviceGetAttribute(self, attribute, device):
        major, minor = self.capability
        return {"MAJOR": major, "MINOR": minor, "COUNT": 132}[attribute.name.split("_")[-1]]

    def _cuDevicePrimaryCtxRetain(self, device):
        self.opened.append(int(device))
        return self._new(real.CUcontext, int(device))

    def _cuCtxSetCurrent(self, context):
        self._threads[threading.get_ident()] = self._content(context, real.CUcontext)

    def _cuCtxSynchronize(self):
        self.streams.reach(sum(self.streams.now.values(), collections.Counter()))

    def _cuStreamCreate(self, flags):
        stream = self._new(real.CUstream, self._card)
        if flags != real.CUstream_flags.CU_STREAM_NON_BLOCKING.value:
            self.streams.blocking.add(int(stream))
        return stream

    def _cuDeviceGetDefaultMemPool(self, device):
        return self._new(real.CUmemoryPool)

    def _cuMemPoolSetAttribute(self, pool, attribute, value):
        self._content(pool, real.CUmemoryPool)

    def _cuMemPoolTrimTo(self, pool, kept):
        self._content(pool, real.CUmemoryPool)
        self._reserved = sum(self.memory.values())

    def _cuMemAllocAsync(self, nbytes, stream):
        assert nbytes > 0
        if sum(self.memory.values()) + nbytes > self.room:
            return "OUT_OF_MEMORY"
        pointer = self.simulator.allocate(nbytes)
        self.memory[pointer], self._homes[pointer] = nbytes, self._card
        self._reserved = max(self._reserved, sum(self.memory.values()))
        return real.CUdeviceptr(pointer)

    def _cuMemFreeAsync(self, pointer, stream):
        del self.memory[int(pointer)]
        self._queue(stream, self.simulator.free, int(pointer))

    def _cuMemPoolGetAttribute(self, pool, attribute):
        assert attribute.name == "CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT"
        return real.cuuint64_t(-(-self._reserved >> 20) << 20)

    def _cuPointerGetAttribute(self, attribute, pointer):
        assert attribute.name == "CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL"
        homes = (self._homes[x] for x, size in self.memory.items() if 0 <= pointer - x < size)
        return next(homes, "INVALID_VALUE")

    def _cuMemHostAlloc(self, nbytes, flags):
        self._pinned.append(memory := ctypes.create_string_buffer(nbytes))
        return ctypes.addressof(memory)

    def _cuMemcpyHtoDAsync(self, pointer, address, nbytes, stream):
        """Pinned memory is read only when the stream gets there."""
        self._require_allocated(pointer, nbytes)
        assert any(0 <= address - ctypes.addressof(x) <= len(x) - nbytes for x in self._pinned)
        self._queue(stream, self.simulator.upload, pointer, address, nbytes)

    def _cuEventCreate(self, flags):
        return self._new(real.CUevent)

    def _cuEventRecord(self, event, stream):
        self._content(event, real.CUevent)
        self._queue(stream, lambda: None)
        self._events[int(event)] = self.streams.now[int(stream)].copy()

    def _cuEventDestroy(self, event):
        del self.objects[int(event)], self._events[int(event)]

    def _cuStreamWaitEvent(self, stream, event, flags):
        self.streams.now[self._number_of(stream)] |= self._events[int(event)]

    def _cuEventQuery(self, event):
        return None if self.streams.has_reached(self._events[int(event)]) else "NOT_READY"

    def _cuEventSynchronize(self, event):
        self.streams.reach(self._events[int(event)])

    def _cuMemcpyDtoHAsync(self, address, pointer, nbytes, stream):
        self._require_allocated(pointer, nbytes)
        self._queue(stream, self.simulator.download, address, pointer, nbytes)

    def _cuStreamSynchronize(self, stream):
        self.streams.reach(self.streams.now[self._number_of(stream)])

    def _cuModuleLoadData(self, image):
        assert image.startswith(b"\x7fELF")
        return self._new(real.CUmodule, image)

    def _cuModuleGetFunction(self, module, symbol):
        assert symbol + b"\0" in self._content(module, real.CUmodule)
        return self._new(real.CUfunction, function_on(self.simulator, self.kernels[symbol]))

    def _cuFuncSetAttribute(self, function, attribute, value):
        assert attribute.name == "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"
        # The least that a card of capability 8 allows.
        assert value <= 99 << 10
        self._most_shared[int(function)] = value

    def _cuLaunchKernel(self, function, *others):
        *shape, shared_bytes, stream, arguments, extra = others
        simulated = self._content(function, real.CUfunction)
        assert 0 < shape[0] < 1 << 31 and (shape[1:], extra) == ([1, 1, THREADS, 1, 1], 0)
        assert (
            simulated.shared_bytes == shared_bytes <= self._most_shared.get(int(function), 48 << 10)
        )
        call = Call(simulated, shape[:3], arguments)
        frozen = self.simulator.capture([call])
        if self._capture is None:
            self._queue(stream, self.simulator.replay, frozen)
        else:
            assert int(stream) == self._capturing
            self._capture += frozen

    def _cuStreamBeginCapture(self, stream, mode):
        # Work that another thread gave the legacy stream would break a blocking one's capture.
        assert int(stream) not in self.streams.blocking
        self._capture, self._capturing = [], self._number_of(stream)

    def _cuStreamEndCapture(self, stream):
        captured, self._capture = self._capture, None
        return self._new(real.CUgraph, captured)

    def _cuGraphInstantiate(self, graph, flags):
        return self._new(real.CUgraphExec, self._content(graph, real.CUgraph))

    def _cuGraphLaunch(self, graph, stream):
        self._queue(stream, self.simulator.replay, self._content(graph, real.CUgraphExec))

    def _cuGraphDestroy(self, graph):
        self._content(graph, real.CUgraph)
        del self.objects[int(graph)]

    def _cuGraphExecDestroy(self, graph):
        self._content(graph, real.CUgraphExec)
        del self.objects[int(graph)]
