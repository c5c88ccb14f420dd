"""Collectives with PyTorch's arguments: they write in place, and name ranks as the world does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Index
from sporule._core.groups import _WORLD, GlobalComm, _group, _joined
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign
from sporule._ops.training.collectives import AllGather, AllReduce, Broadcast
from sporule._ops.training.messages import Receive, Send


class _Finished:
    """The handle of an exchange, which has always ended by the time that it is returned."""

    def wait(self) -> None:
        pass


def _handle(async_op: bool) -> _Finished | None:
    return _Finished() if async_op else None


def _place(name: str, rank: int, group: str | None) -> int:
    members = _group(group or _WORLD).members
    if rank not in members:
        check.refuse(name, f"one of the group's ranks {list(members)}", rank)
    return members.index(rank)


def _one_each(name: str, tensors: Sequence[Any] | None, group: str | None) -> Sequence[Any]:
    size = _group(group or _WORLD).size
    if tensors is None or len(tensors) != size:
        check.refuse(name, f"{size} items, one for each rank", tensors and len(tensors))
    return tensors


def _fill(name: str, target: Tensor, value: Tensor) -> None:
    if (target.size, target.dtype) != (value.size, value.dtype):
        check.refuse(name, f"{value.dtype} of shape {value.shape}", check.describe(target))
    assign(target, value.reshape(target.shape))


@check.arguments
def get_rank(group: str | None = None) -> int:
    """This process's place in a group, by default the world. It is 0 outside a job."""
    return _group(group or _WORLD).rank if group or GlobalComm.INITED else 0


@check.arguments
def get_backend(group: str | None = None) -> str:
    """The name of the back end that the job was started with."""
    _group(group or _WORLD)
    return GlobalComm.BACKEND


@check.arguments
def get_process_group_ranks(group: str | None = None) -> list[int]:
    """A group's members, by their ranks in the world."""
    return list(_group(group or _WORLD).members)


@check.arguments
def new_group(
    ranks: tuple[Index, ...] | None = None,
    timeout: None = None,
    backend: Literal["hccl", "mccl", "nccl"] | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
) -> str:
    """The name of a group of these ranks, in rising order. Each of them must call this."""
    world = _group(_WORLD)
    if ranks is None:
        return GlobalComm.WORLD_COMM_GROUP
    if not ranks or len(set(ranks)) < len(ranks) or max(ranks) >= world.size:
        check.refuse("ranks", f"distinct ranks below {world.size}", list(ranks))
    name = f"the ranks {sorted(ranks)}"
    if world.rank in ranks:
        _joined(name, sorted(ranks))
    return name


@check.arguments
def barrier(group: str | None = None, async_op: bool = False, device_ids: Any = None) -> Any:
    """Wait until every rank of the group has come here."""
    AllGather(group or _WORLD)(Tensor([True]))
    return _handle(async_op)


@check.arguments
def all_reduce(
    tensor: Tensor, op: str = "sum", group: str | None = None, async_op: bool = False
) -> Any:
    """Replace each rank's tensor with all of them, combined by a `ReduceOp`."""
    assign(tensor, AllReduce(op, group or _WORLD)(tensor))  # type: ignore[arg-type]
    return _handle(async_op)


@check.arguments
def broadcast(tensor: Tensor, src: Index, group: str | None = None, async_op: bool = False) -> Any:
    """Replace each rank's tensor with that of `src`."""
    assign(tensor, Broadcast(_place("src", src, group), group or _WORLD)((tensor,))[0])
    return _handle(async_op)


@check.arguments
def all_gather(
    tensor_list: Sequence[Tensor], tensor: Tensor, group: str | None = None, async_op: bool = False
) -> Any:
    """Write each rank's tensor to its place in every rank's list. Their shapes may differ."""
    _fill("tensor_list", _one_each("tensor_list", tensor_list, group)[get_rank(group)], tensor)
    for target, rank in zip(tensor_list, get_process_group_ranks(group)):
        broadcast(target, rank, group)
    return _handle(async_op)


@check.arguments
def send(tensor: Tensor, dst: Index = 0, group: str | None = None, tag: int = 0) -> None:
    """Send a tensor, and wait until `dst` receives it."""
    Send(tag, _place("dst", dst, group), group or _WORLD)(tensor)


@check.arguments
def recv(tensor: Tensor, src: Index = 0, group: str | None = None, tag: int = 0) -> int:
    """Overwrite a tensor with the next that `src` sends, which must have this tag. Gives 0."""
    place = _place("src", src, group)
    assign(tensor, Receive(tag, place, tensor.shape, tensor.dtype.numpy, group or _WORLD)())
    return 0
