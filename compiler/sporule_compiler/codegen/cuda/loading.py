"""Compiles a kernel for a card or for the simulator, and loads it there."""

import functools

from sporule_compiler.codegen.cuda import ptx
from sporule_compiler.codegen.cuda.kernels import Entry
from sporule_compiler.codegen.cuda.simulation import Grid
from sporule_compiler.codegen.cuda.user_kernels import UserKernel, simulate, user_ptx
from sporule_compiler.codegen.routines import address_of
from sporule_compiler.codegen.target import host_target
from sporule_runtime.cuda.device import Device, Function, lock
from sporule_runtime.cuda.driver import Card
from sporule_runtime.cuda.simulator import Simulator

# How many blocks a multiprocessor holds at once, of a large kernel and of any other.
_RESIDENT = {True: 2, False: 8}


def function_on(device: Device, entry: Entry) -> Function:
    with lock:
        if entry not in device.functions:
            device.enter()
            filling = _RESIDENT[entry.kernel.is_large] * device.multiprocessors
            is_users = isinstance(entry.kernel, UserKernel)
            device.functions[entry] = Function(
                load(device, entry),
                entry.kernel.shared_bytes,
                filling * entry.reads_table,
                is_users,
            )
        return device.functions[entry]


def load(device: Device, entry: Entry) -> object:
    """The device's handle for a kernel."""
    if isinstance(entry.kernel, UserKernel):
        if isinstance(device, Card):
            return device.load(
                *ptx.symbol_and_cubin(user_ptx(entry, device.capability), device.capability)
            )
        return functools.partial(simulate, entry), entry.parameters
    if isinstance(device, Card):
        return device.load(*ptx.cubin_of(entry, device.capability), entry.kernel.shared_bytes)
    assert isinstance(device, Simulator)
    grid = Grid(entry, device.log is not None)
    return device.load(address_of(grid, host_target()), entry.parameters)
