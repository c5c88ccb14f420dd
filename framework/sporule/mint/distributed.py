"""Jobs of several ranks, with PyTorch's arguments. Results are written in place."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from typing import Any, Literal

from sporule import communication
from sporule._core import check, exports
from sporule._core.check import Index
from sporule._core.groups import _WORLD, GlobalComm
from sporule._core.tensor import Tensor
from sporule._ops.training.collectives import AllGather, ReduceOp, ReduceScatter
from sporule._ops.training.process_groups import (
    _fill,
    _handle,
    _one_each,
    _place,
    all_gather,
    all_reduce,
    barrier,
    broadcast,
    get_backend,
    get_process_group_ranks,
    get_rank,
    new_group,
    recv,
    send,
)

__all__ = [
    "ReduceOp",
    "all_gather",
    "all_gather_into_tensor",
    "all_reduce",
    "all_to_all_single",
    "barrier",
    "broadcast",
    "destroy_process_group",
    "gather",
    "get_backend",
    "get_process_group_ranks",
    "get_rank",
    "get_world_size",
    "init_process_group",
    "is_available",
    "is_initialized",
    "new_group",
    "recv",
    "reduce_scatter_tensor",
    "scatter",
    "send",
]
__getattr__ = exports.absent(__name__)


def is_available() -> bool:
    """Whether the `mpi` extra is installed."""
    return importlib.util.find_spec("mpi4py") is not None


def is_initialized() -> bool:
    """Whether this process has joined its job."""
    return GlobalComm.INITED


@check.arguments
def init_process_group(
    backend: Literal["hccl", "mccl", "nccl"] = "hccl",
    init_method: None = None,
    timeout: None = None,
    world_size: int = -1,
    rank: int = -1,
    store: None = None,
    pg_options: None = None,
    device_id: None = None,
) -> None:
    """Join the job that `mpiexec` has started. `world_size` and `rank` must agree with it."""
    communication.init(backend)
    for name, given, found in (
        ("world_size", world_size, get_world_size()),
        ("rank", rank, get_rank()),
    ):
        if given not in (-1, found):
            check.refuse(name, f"-1, or {found} as the launcher has it", given)


@check.arguments
def destroy_process_group(group: str | None = None) -> None:
    """Leave a group, or by default the job."""
    if group in (None, GlobalComm.WORLD_COMM_GROUP):
        communication.release()
    else:
        communication.destroy_group(group or _WORLD)


@check.arguments
def get_world_size(group: str | None = None) -> int:
    """How many ranks a group has, by default the world. It is 1 outside a job."""
    return len(get_process_group_ranks(group)) if group or is_initialized() else 1


@check.arguments
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: str | None = None, async_op: bool = False
) -> Any:
    """Write all ranks' tensors, joined or stacked along the first axis, on every rank."""
    _fill("output_tensor", output_tensor, AllGather(group or _WORLD)(input_tensor[None]))
    return _handle(async_op)


@check.arguments
def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: str = "sum", group: str | None = None, async_op: bool = False
) -> Any:
    """Combine all ranks' tensors, and give each rank an equal part of the first axis."""
    _fill("output", output, ReduceScatter(op, group or _WORLD)(input))  # type: ignore[arg-type]
    return _handle(async_op)


@check.arguments
def gather(
    tensor: Tensor,
    gather_list: Sequence[Tensor] | None,
    dst: Index = 0,
    group: str | None = None,
    async_op: bool = False,
) -> Any:
    """Write each rank's tensor to its place in the list of `dst`."""
    if _place("dst", dst, group) != get_rank(group):
        send(tensor, dst, group)
        return _handle(async_op)
    for target, rank in zip(
        _one_each("gather_list", gather_list, group), get_process_group_ranks(group)
    ):
        if rank == dst:
            _fill("gather_list", target, tensor)
        else:
            recv(target, rank, group)
    return _handle(async_op)


@check.arguments
def scatter(
    tensor: Tensor,
    scatter_list: Sequence[Tensor] | None,
    src: Index = 0,
    group: str | None = None,
    async_op: bool = False,
) -> Any:
    """Overwrite each rank's tensor with the one at its place in the list of `src`."""
    if _place("src", src, group) != get_rank(group):
        recv(tensor, src, group)
        return _handle(async_op)
    for part, rank in zip(
        _one_each("scatter_list", scatter_list, group), get_process_group_ranks(group)
    ):
        if rank == src:
            _fill("tensor", tensor, part)
        else:
            send(part, rank, group)
    return _handle(async_op)


def _parts(name: str, x: Tensor, sizes: Sequence[int] | None, group: str | None) -> list[Tensor]:
    """Views of the rows for each rank."""
    count = get_world_size(group)
    check.rank(name, x, 1)
    sizes = _one_each(f"{name}_split_sizes", sizes or [x.shape[0] // count] * count, group)
    if sum(sizes) != x.shape[0]:
        check.refuse(name, f"as long as its parts {list(sizes)} together", x.shape[0])
    return [x[sum(sizes[:n]) : sum(sizes[: n + 1])] for n in range(count)]


@check.arguments
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[Index] | None = None,
    input_split_sizes: Sequence[Index] | None = None,
    group: str | None = None,
    async_op: bool = False,
) -> Any:
    """Send each rank its rows of `input`, and write what they send to `output`, in their order."""
    sent = _parts("input", input.copy(), input_split_sizes, group)
    targets = _parts("output", output, output_split_sizes, group)
    for target, rank in zip(targets, get_process_group_ranks(group)):
        scatter(target, sent, rank, group)
    return _handle(async_op)
