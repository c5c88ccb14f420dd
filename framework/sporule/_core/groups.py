"""The names of groups of ranks."""

from __future__ import annotations

from collections.abc import Sequence

from sporule_runtime import ranks

HCCL_WORLD_COMM_GROUP = "hccl_world_group"
MCCL_WORLD_COMM_GROUP = "mccl_world_group"
NCCL_WORLD_COMM_GROUP = "nccl_world_group"
_WORLD = HCCL_WORLD_COMM_GROUP
_WORLD_NAMES = HCCL_WORLD_COMM_GROUP, MCCL_WORLD_COMM_GROUP, NCCL_WORLD_COMM_GROUP, ranks.WORLD


class GlobalComm:
    """Whether `init` has been called, the back end that it was given, and the world's name."""

    INITED = False
    BACKEND = "hccl"
    WORLD_COMM_GROUP = _WORLD


def _group(name: str) -> ranks.Group:
    if not GlobalComm.INITED:
        raise RuntimeError("Distributed training must start with 'communication.init()'.")
    group = ranks.groups.get(ranks.WORLD if name in _WORLD_NAMES else name)
    if group is None or not group.is_open:
        raise ValueError(f"Rank {ranks.job().rank} is in no group named {name!r}.")
    return group


def _joined(name: str, members: Sequence[int]) -> ranks.Group:
    """The group of this name, which each of its members opens if it is not yet open."""
    group = ranks.groups.setdefault(name, ranks.Group(name, members))
    if not group.is_open:
        group.open()
    return group
