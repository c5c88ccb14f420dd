"""Samplers, which choose the positions that a source reads."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Count, Index

_Positions = NDArray[np.int64]
# Gives each position's value in a column.
_Labels = Callable[[str], NDArray[Any]]


class Shuffle(enum.StrEnum):
    """FILES shuffles the files of MindRecord, CSV or text, and INFILE the rows in each file.

    The other kinds shuffle all the rows, and so do these two for other sources.
    """

    FALSE = "false"
    ADAPTIVE = "adaptive"
    GLOBAL = "global"
    PARTIAL = "partial"
    FILES = "files"
    INFILE = "infile"


class Sampler:
    """The base class. A subclass's `__iter__` gives positions below `self.dataset_size`."""

    num_samples: int | None = None
    dataset_size = 0
    child_sampler: Sampler | None = None

    @check.arguments
    def __init__(self, num_samples: Index | None = None) -> None:
        self.num_samples = num_samples

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} must define '__iter__'.")

    def reset(self) -> None:
        """Called after the positions of each pass have been taken."""

    def add_child(self, sampler: Sampler) -> None:
        """Choose among the positions that another sampler gives."""
        self.child_sampler = sampler

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        self.dataset_size = count
        positions = np.fromiter(itertools.islice(self, self.num_samples or None), np.int64)
        self.reset()
        return positions

    def _among(self, count: int, generator: np.random.Generator, labels: _Labels) -> _Positions:
        child = self.child_sampler
        return np.arange(count) if child is None else child._positions(count, generator, labels)

    def _positions(self, count: int, generator: np.random.Generator, labels: _Labels) -> _Positions:
        among = self._among(count, generator, labels)
        chosen = self._choose(len(among), generator)[: self.num_samples or None]
        if (bad := chosen[(chosen < 0) | (chosen >= len(among))]).size:
            raise IndexError(f"The sampler chose position {bad[0]} of {len(among)} samples.")
        return among[chosen]

    def _is_shared(self) -> bool:
        """Whether other processes must draw the same numbers."""
        return self.child_sampler is not None and self.child_sampler._is_shared()


class SequentialSampler(Sampler):
    """The positions in order, from `start_index`."""

    @check.arguments
    def __init__(self, start_index: Index | None = None, num_samples: Index | None = None) -> None:
        self.start_index, self.num_samples = start_index or 0, num_samples

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        return np.arange(self.start_index, count)


class RandomSampler(Sampler):
    """The positions in a new random order for each epoch, or drawn with replacement."""

    @check.arguments
    def __init__(
        self,
        replacement: bool = False,
        num_samples: Index | None = None,
        shuffle: Any = Shuffle.GLOBAL,
    ) -> None:
        self.replacement, self.num_samples, self.shuffle = replacement, num_samples, shuffle

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        if self.replacement:
            return generator.integers(count, size=min(self.num_samples or count, count))
        is_ordered = self.shuffle in (False, Shuffle.FALSE)
        return np.arange(count) if is_ordered else generator.permutation(count)


class SubsetSampler(Sampler):
    """These positions, in order."""

    def __init__(self, indices: Any, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.indices = np.fromiter(indices, np.int64)

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        return self.indices


class SubsetRandomSampler(SubsetSampler):
    """These positions, in a new random order for each epoch."""

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        return generator.permutation(self.indices)


class WeightedRandomSampler(Sampler):
    """Positions that are drawn in proportion to their weights."""

    def __init__(
        self, weights: Any, num_samples: int | None = None, replacement: bool = True
    ) -> None:
        super().__init__(num_samples)
        self.weights, self.replacement = np.asarray(weights, float), replacement

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        size, chances = min(self.num_samples or count, count), self.weights / self.weights.sum()
        return generator.choice(len(chances), size, self.replacement, chances)


class PKSampler(Sampler):
    """`num_val` random samples of each class. One is repeated only if its class has too few.

    The classes are the values of `class_column`, in ascending order unless `shuffle` is set.
    """

    @check.arguments
    def __init__(
        self,
        num_val: Count,
        num_class: None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: Index | None = None,
    ) -> None:
        self.num_val, self.shuffle = num_val, shuffle
        self.class_column, self.num_samples = class_column, num_samples

    def _positions(self, count: int, generator: np.random.Generator, labels: _Labels) -> _Positions:
        among = generator.permutation(self._among(count, generator, labels))
        classes = labels(self.class_column)[among]
        order = np.argsort(classes, kind="stable")
        _, starts, sizes = np.unique(classes[order], return_index=True, return_counts=True)
        places = starts[:, None] + np.arange(self.num_val) % sizes[:, None]
        places = generator.permutation(places) if self.shuffle else places
        return among[order[places.reshape(-1)]][: self.num_samples or None]


class DistributedSampler(Sampler):
    """Every `num_shards`th position. The first ones are repeated to make the shards equal."""

    @check.arguments
    def __init__(
        self,
        num_shards: Count,
        shard_id: Index,
        shuffle: bool | Shuffle = True,
        num_samples: Index | None = None,
        offset: Annotated[int, check.only(-1)] = -1,
    ) -> None:
        if shard_id >= num_shards:
            check.refuse("shard_id", f"below 'num_shards' ({num_shards})", shard_id)
        self.num_shards, self.shard_id, self.num_samples = num_shards, shard_id, num_samples
        self.shuffle = shuffle not in (False, Shuffle.FALSE)

    def _choose(self, count: int, generator: np.random.Generator) -> _Positions:
        order = generator.permutation(count) if self.shuffle else np.arange(count)
        return np.resize(order, count + -count % self.num_shards)[self.shard_id :: self.num_shards]

    def _is_shared(self) -> bool:
        return True
