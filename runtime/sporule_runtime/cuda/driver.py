"""A real card, through NVIDIA's bindings of the driver API."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Sequence
from typing import Any

from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.device import Call, Device

# Tensor cores take bfloat16 from this capability on, and the extra assembles for CUDA 13.
_OLDEST_CARD = (8, 0)
_OLDEST_DRIVER = 13_000


class GpuUnavailableError(RuntimeError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"No usable GPU: {reason}.")


def _bindings() -> Any:
    missing = GpuUnavailableError("the 'cuda' extra is not installed (pip install 'sporule[cuda]')")
    if importlib.util.find_spec("numba_cuda") is None:
        raise missing
    try:
        from cuda.bindings import driver
    except ImportError:
        raise missing from None
    return driver


class Card(Device):
    def __init__(self, ordinal: int) -> None:
        super().__init__()
        self._api, self._process = _bindings(), os.getpid()
        self._device = self._find(ordinal)
        self.capability: tuple[int, int] = (
            self._attribute("COMPUTE_CAPABILITY_MAJOR"),
            self._attribute("COMPUTE_CAPABILITY_MINOR"),
        )
        if self.capability < _OLDEST_CARD:
            found, oldest = ("{}.{}".format(*pair) for pair in (self.capability, _OLDEST_CARD))
            raise GpuUnavailableError(
                f"the card has compute capability {found}, and {oldest} is needed"
            )
        self.multiprocessors = self._attribute("MULTIPROCESSOR_COUNT")
        api = self._api
        try:
            self._context = self._call("cuDevicePrimaryCtxRetain", self._device)
            self.enter()
            flags = api.CUstream_flags.CU_STREAM_NON_BLOCKING
            self._stream = self._call("cuStreamCreate", flags.value)
            # Otherwise the pool gives its memory back at every synchronisation.
            self._pool = pool = self._call("cuDeviceGetDefaultMemPool", self._device)
            threshold = api.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
            self._call("cuMemPoolSetAttribute", pool, threshold, api.cuuint64_t(2**64 - 1))
        except RuntimeError as error:
            raise GpuUnavailableError(
                f"the card cannot be used ({str(error).rstrip('.')})"
            ) from None

    def _find(self, ordinal: int) -> Any:
        try:
            (status,) = self._api.cuInit(0)
        except RuntimeError:
            raise GpuUnavailableError("NVIDIA's driver is not installed") from None
        if status.name == "CUDA_ERROR_NO_DEVICE":
            raise GpuUnavailableError("the driver finds no card")
        if status.value:
            raise GpuUnavailableError(f"the driver does not start ({status.name})")
        if self._call("cuDriverGetVersion") < _OLDEST_DRIVER:
            raise GpuUnavailableError("the driver is too old for CUDA 13, which needs version 580")
        self.cards = count = self._call("cuDeviceGetCount")
        if ordinal >= count:
            raise GpuUnavailableError(
                f"device_id is {ordinal}, and the driver finds {count} card(s)"
            )
        return self._call("cuDeviceGet", ordinal)

    def _attribute(self, name: str) -> int:
        attribute = getattr(self._api.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return self._call("cuDeviceGetAttribute", attribute, self._device)

    def _call(self, name: str, *arguments: Any) -> Any:
        status, *results = getattr(self._api, name)(*arguments)
        if status.value:
            raise RuntimeError(f"The GPU failed in {name}, with {status.name}.")
        return results[0] if results else None

    def enter(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError(
                "CUDA does not work in a forked child. Start processes with the 'spawn' method."
            )
        self._call("cuCtxSetCurrent", self._context)
        super().enter()

    def allocate(self, nbytes: int) -> int:
        try:
            return int(self._call("cuMemAllocAsync", nbytes, self._stream))
        except RuntimeError as error:
            if "OUT_OF_MEMORY" not in str(error):
                raise
        raise MemoryError(f"The GPU has no room for {nbytes:,} more bytes.")

    def free(self, pointer: int) -> None:
        self._call("cuMemFreeAsync", pointer, self._stream)

    def empty(self) -> None:
        super().empty()
        # Memory is free only once the work that was queued before its release is done.
        self.synchronize()
        self._call("cuMemPoolTrimTo", self._pool, 0)

    def upload(self, pointer: int, address: int, nbytes: int) -> None:
        # The driver has staged pageable memory by the time that it returns.
        self._call("cuMemcpyHtoDAsync", pointer, address, nbytes, self._stream)

    def download(self, address: int, pointer: int, nbytes: int) -> None:
        self._call("cuMemcpyDtoHAsync", address, pointer, nbytes, self._stream)
        self.synchronize()

    def synchronize(self) -> None:
        self._call("cuStreamSynchronize", self._stream)

    def load(self, symbol: bytes, cubin: bytes) -> Any:
        return self._call("cuModuleGetFunction", self._call("cuModuleLoadData", cubin), symbol)

    def launch(self, call: Call) -> None:
        shape = call.blocks, 1, 1, THREADS, 1, 1
        self._call("cuLaunchKernel", call.function, *shape, 0, self._stream, call.arguments, 0)

    def capture(self, calls: Sequence[Call]) -> Any:
        mode = self._api.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        self._call("cuStreamBeginCapture", self._stream, mode)
        try:
            for call in calls:
                self.launch(call)
        except BaseException:
            # The stream is of no use until its capture ends. The first error is the one to tell.
            status, graph = self._api.cuStreamEndCapture(self._stream)
            if not status.value:
                self._api.cuGraphDestroy(graph)
            raise
        graph = self._call("cuStreamEndCapture", self._stream)
        try:
            return self._call("cuGraphInstantiate", graph, 0)
        finally:
            self._call("cuGraphDestroy", graph)

    def replay(self, graph: Any) -> None:
        self._call("cuGraphLaunch", graph, self._stream)

    def discard(self, graph: Any) -> None:
        self._call("cuGraphExecDestroy", graph)
