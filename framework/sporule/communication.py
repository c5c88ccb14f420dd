"""The ranks of a job that `mpiexec` has started, and groups of them."""

from __future__ import annotations

from typing import Literal

from sporule import context
from sporule._core import check, exports
from sporule._core.check import Index
from sporule._core.groups import (
    _WORLD,
    _WORLD_NAMES,
    HCCL_WORLD_COMM_GROUP,
    MCCL_WORLD_COMM_GROUP,
    NCCL_WORLD_COMM_GROUP,
    GlobalComm,
    _group,
    _joined,
)
from sporule._core.state import process
from sporule_runtime import ranks
from sporule_runtime.cuda import choice

__all__ = [
    "HCCL_WORLD_COMM_GROUP",
    "MCCL_WORLD_COMM_GROUP",
    "NCCL_WORLD_COMM_GROUP",
    "GlobalComm",
    "create_group",
    "destroy_group",
    "get_group_rank_from_world_rank",
    "get_group_size",
    "get_local_rank",
    "get_local_rank_size",
    "get_process_group_ranks",
    "get_rank",
    "get_world_rank_from_group_rank",
    "init",
    "release",
]
__getattr__ = exports.absent(__name__)


@check.arguments
def init(backend_name: Literal["hccl", "mccl", "nccl"] | None = None) -> None:
    """Join the job. With no launcher, it has one rank. MPI carries the data, whatever the name.

    The ranks on a machine divide its cores, and its cards unless `device_id` names another than 0.
    """
    job = ranks.job()
    _joined(ranks.WORLD, range(job.size))
    backend = backend_name or ("nccl" if context.get_context("device_target") == "GPU" else "mccl")
    GlobalComm.INITED, GlobalComm.BACKEND = True, backend
    GlobalComm.WORLD_COMM_GROUP = f"{backend}_world_group"
    choice.local_rank = get_local_rank()
    card = {"device_id": context.get_context("device_id")} if process.options.device else {}
    context.set_context(**card)


def release() -> None:
    """Leave the job's groups, once every rank has come here."""
    GlobalComm.INITED = False
    ranks.close(list(ranks.groups.values()))


@check.arguments
def get_rank(group: str = _WORLD) -> int:
    """This process's place in a group."""
    return _group(group).rank


@check.arguments
def get_group_size(group: str = _WORLD) -> int:
    """How many ranks a group has."""
    return _group(group).size


def _neighbours(group: str) -> list[int]:
    return [rank for rank in _group(group).members if rank in ranks.job().neighbours]


@check.arguments
def get_local_rank(group: str = _WORLD) -> int:
    """This process's place among those of a group that run on this machine."""
    return _neighbours(group).index(ranks.job().rank)


@check.arguments
def get_local_rank_size(group: str = _WORLD) -> int:
    """How many ranks of a group run on this machine."""
    return len(_neighbours(group))


@check.arguments
def get_process_group_ranks(group: str = _WORLD) -> list[int]:
    """A group's members, by their ranks in the world."""
    return list(_group(group).members)


@check.arguments
def get_world_rank_from_group_rank(group: str, group_rank_id: Index) -> int:
    """The rank in the world of one member of a group."""
    members = _group(group).members
    if group_rank_id >= len(members):
        check.refuse("group_rank_id", f"below the group's size ({len(members)})", group_rank_id)
    return members[group_rank_id]


@check.arguments
def get_group_rank_from_world_rank(world_rank_id: Index, group: str) -> int:
    """The place in a group of a rank of the world."""
    members = _group(group).members
    if world_rank_id not in members:
        check.refuse("world_rank_id", f"one of the group's {list(members)}", world_rank_id)
    return members.index(world_rank_id)


@check.arguments
def create_group(group: str, rank_ids: tuple[Index, ...]) -> None:
    """Name some ranks. Each of them must call this, and on any other rank it does nothing."""
    size = get_group_size()
    if group in _WORLD_NAMES:
        check.refuse("group", "another name than the world's", repr(group))
    if not rank_ids or len(set(rank_ids)) < len(rank_ids) or max(rank_ids) >= size:
        check.refuse("rank_ids", f"distinct ranks below {size}", list(rank_ids))
    if get_rank() in rank_ids:
        made = ranks.groups.setdefault(group, ranks.Group(group, rank_ids))
        if made.members != rank_ids:
            check.refuse("rank_ids", f"{list(made.members)}, as {group!r} has had", list(rank_ids))
        if not made.is_open:
            made.open()


@check.arguments
def destroy_group(group: str) -> None:
    """Leave a group, once all its ranks have come here."""
    if group in _WORLD_NAMES:
        check.refuse("group", "another than the world, which 'release' leaves", repr(group))
    ranks.close([_group(group)])
