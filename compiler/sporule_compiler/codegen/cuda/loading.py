"""Compiles a kernel for a card or for the simulator, and loads it there."""

from typing import Any

from sporule_compiler.codegen.cuda import ptx
from sporule_compiler.codegen.cuda.code import DeviceKernel
from sporule_compiler.codegen.cuda.simulation import Grid
from sporule_compiler.codegen.routines import address_of
from sporule_compiler.codegen.target import host_target
from sporule_runtime.cuda.device import Device, lock
from sporule_runtime.cuda.driver import Card
from sporule_runtime.cuda.simulator import Simulator


def function_on(device: Device, kernel: DeviceKernel, words: int) -> Any:
    """The device's handle for a kernel that takes so many words."""
    with lock:
        if kernel not in device.functions:
            device.enter()
            device.functions[kernel] = load(device, kernel, words)
        return device.functions[kernel]


def load(device: Device, kernel: DeviceKernel, words: int) -> Any:
    if isinstance(device, Card):
        return device.load(*ptx.cubin_of(kernel, words, device.capability))
    assert isinstance(device, Simulator)
    return device.load(address_of(Grid(kernel, words), host_target()), words)
