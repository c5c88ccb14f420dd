"""What the sources share whose rows lie in several files, one file after another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule.dataset._samplers import Sampler, Shuffle
from sporule.dataset._sources import _Source
from sporule.dataset._streams import SampleError


class DamagedFileError(SampleError, ValueError):
    """It names its file and its sample, so the pipeline passes it on as it is."""


class _FileOrder(Sampler):
    """Shuffles either the files, or the rows within each file."""

    def __init__(self, lengths: Sequence[int], shuffle: Shuffle) -> None:
        self._ends, self._shuffle = np.cumsum(lengths), shuffle

    def _choose(self, count: int, generator: np.random.Generator) -> NDArray[np.int64]:
        files = np.split(np.arange(count), self._ends[:-1])
        if self._shuffle == Shuffle.FILES:
            return np.concatenate([files[n] for n in generator.permutation(len(files))])
        return np.concatenate([generator.permutation(rows) for rows in files])


class ManyFiles(_Source):
    def _start_files(
        self, names: Sequence[str], lengths: Sequence[int], given: dict[str, Any]
    ) -> None:
        """`_start`, for files with these numbers of rows."""
        if given["shuffle"] in (Shuffle.FILES, Shuffle.INFILE):
            self._start(names, given | {"shuffle": False})
            self.sampler.add_child(_FileOrder(lengths, given["shuffle"]))
        else:
            self._start(names, given)
