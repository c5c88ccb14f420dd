"""The iterator that users get from a Dataset."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, Self

from sporule.dataset._batches import as_tensor
from sporule.dataset._stages import Stage
from sporule.dataset._streams import Epoch, Row


class _Dataset(Protocol):
    """What the iterator uses of a Dataset, whose module imports this one."""

    def _begin_pass(self) -> tuple[int, int]: ...
    def _stage(self, epoch: Epoch, start: int) -> Stage: ...
    def _prefetched(self, start: Callable[[], Iterable[Any]]) -> Iterator[Any]: ...


def _with_tensors(row: Row) -> Row:
    return Row(row.origin, list(map(as_tensor, row.values)))


class EpochIterator:
    """Iterates over rows. Each pass is the next epoch of `owner`, whichever iterator makes it."""

    def __init__(
        self, owner: _Dataset, dataset: _Dataset, epochs: int, as_numpy: bool, pack: Any
    ) -> None:
        self._owner, self._dataset, self._left = owner, dataset, epochs
        self._as_numpy, self._pack = as_numpy, pack
        self._rows: Iterator[Any] | None = None
        self._number = self._given = self._process = 0

    def __iter__(self) -> Self:
        return self

    def _rest(self) -> Iterator[Any]:
        # The thread must not hold this object, or dropping it would not end the pass.
        dataset, as_numpy, given = self._dataset, self._as_numpy, self._given
        epoch = Epoch((self._number,), (self._number,))

        def rows() -> Iterator[Sequence[Any]]:
            for row in dataset._stage(epoch, given).rows(None if as_numpy else _with_tensors):
                yield row.values

        return dataset._prefetched(rows)

    def __next__(self) -> Any:
        if self._rows is None:
            if self._left == 0:
                raise RuntimeError("The iterator has given all its epochs. Raise 'num_epochs'.")
            self._number, self._given = self._owner._begin_pass()
            self._left -= 1
        # A forked child lacks the parent's thread, so it resumes the pass at this row.
        if self._rows is None or self._process != os.getpid():
            self._rows, self._process = self._rest(), os.getpid()
        try:
            row = next(self._rows)
            self._given += 1
            return self._pack(row)
        except BaseException:
            self._rows = None
            raise
