"""Tensors that one rank sends to another. The sender waits until the other receives."""

from __future__ import annotations

from typing import Any

import numpy as np

from sporule._core import check
from sporule._core.check import Index
from sporule._core.groups import _WORLD, _group, _joined
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Data, Gradients, Value
from sporule_compiler.transforms.collectives import _Exchange
from sporule_runtime import ranks
from sporule_runtime.dtypes import ANY


def _peer(name: str, rank: int, group: str) -> int:
    """The rank in the world of another member of a group."""
    found = _group(group)
    if rank >= found.size or rank == found.rank:
        check.refuse(name, f"another rank than this one, below {found.size}", rank)
    return found.members[rank]


def _passed(x: Value, peer: int, tag: int, is_sender: bool) -> Value:
    """The sender's `x`. As a broadcast between two, it is checked as every collective is."""
    own = ranks.job().rank
    pair, source = (min(own, peer), max(own, peer)), own if is_sender else peer

    def fill(description: str, data: Data, result: Data) -> None:
        result[...] = data
        _joined(f"the pair {pair}", pair).broadcast(description, result, pair.index(source))

    return _Exchange(f"Send from {source} with the tag {tag}", fill)(x)


def _zeros_like(x: Value) -> Value:
    return primitives.full(x.shape, 0, x.dtype)


class Send(Operator, dtypes=ANY):
    """Sends a tensor to a `Receive` with the same tag, and returns it.

    Its gradient is the one that the receiver sends back.
    """

    sr_tag: int
    dest_rank: Index
    group: str = _WORLD
    group_back: str = _WORLD

    _follows_precision = False

    def compute(self, input_x: Value) -> Value:
        peer = _peer("dest_rank", self.dest_rank, self.group)

        def rule(grad: Value, out: Value, x: Value) -> Gradients:
            return [_passed(_zeros_like(x), peer, self.sr_tag, False)]

        return primitives.with_gradient(rule, _passed(input_x, peer, self.sr_tag, True), input_x)


class Receive(Operator, dtypes=ANY):
    """The tensor of a `Send` with the same tag.

    The input's values are not read. A gradient by it sends the result's gradient back.
    """

    sr_tag: int
    src_rank: Index
    shape: tuple[Index, ...]
    dtype: np.dtype[Any]
    group: str = _WORLD
    group_back: str = _WORLD

    _follows_precision = False

    def compute(self, input_x: Value | None = None) -> Value:
        peer = _peer("src_rank", self.src_rank, self.group)
        received = _passed(primitives.full(self.shape, 0, self.dtype), peer, self.sr_tag, False)

        def rule(grad: Value, out: Value, x: Value) -> Gradients:
            _passed(grad, peer, self.sr_tag, True)
            return [_zeros_like(x)]

        return received if input_x is None else primitives.with_gradient(rule, received, input_x)
