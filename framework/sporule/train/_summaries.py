"""Curves and pictures, in event files that TensorBoard opens."""

from __future__ import annotations

import os
import secrets
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from sporule import _check as check
from sporule.train._callbacks import Callback, RunContext, _loss_of


class SummaryRecord:
    """Collects values through `add_value`, and writes them for a step through `record`."""

    @check.arguments
    def __init__(
        self,
        log_dir: str | os.PathLike[str],
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        **options: Any,
    ) -> None:
        from tensorboardX import SummaryWriter

        if "/" in file_prefix + file_suffix:
            check.refuse(
                "file_prefix", "a name with no '/', as must 'file_suffix'", repr(file_prefix)
            )
        # An absolute path, because the writer takes "s3:" and the like for remote storage.
        folder, mark = Path(log_dir).absolute(), f".{secrets.token_hex(4)}{file_suffix}"
        self._writer = SummaryWriter(str(folder), filename_suffix=mark)
        # The writer takes no prefix, but it keeps its file open.
        (path,) = (x for x in folder.iterdir() if x.name.endswith(mark))
        path.rename(folder / (file_prefix + path.name.removeprefix("events")))
        self._pending: list[tuple[str, str, Any]] = []

    @check.arguments
    def add_value(
        self, plugin: Literal["scalar", "histogram", "image"], name: str, value: Any
    ) -> None:
        """An image is a batch, (count, channels, height, width)."""
        self._pending.append((plugin, name, np.array(value, np.float32)))

    def record(self, step: int, train_network: Any = None) -> bool:
        """Write the values added since the last call, under this step's number."""
        for plugin, name, value in self._pending:
            getattr(self._writer, f"add_{plugin}{'s' * (plugin == 'image')}")(name, value, step)
        self._pending.clear()
        return True

    def flush(self) -> None:
        """Push the events that the writer holds to the file."""
        self._writer.flush()

    def close(self) -> None:
        """Finish the file. Values that were added but not recorded are lost."""
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class SummaryCollector(Callback):
    """Writes the loss at the first step and every `collect_freq`, and each evaluation's metrics."""

    @check.arguments
    def __init__(
        self, summary_dir: str | os.PathLike[str], collect_freq: check.Count = 10, **options: Any
    ):
        self._folder, self._period, self._step = summary_dir, collect_freq, 0

    def __enter__(self) -> Self:
        self._record = SummaryRecord(self._folder)
        return self

    def __exit__(self, *error: Any) -> None:
        self._record.close()

    def on_train_step_end(self, run_context: RunContext) -> None:
        self._step = (state := run_context.original_args()).cur_step_num
        if self._step == 1 or self._step % self._period == 0:
            self._record.add_value("scalar", "loss", _loss_of(state))
            self._record.record(self._step)

    def on_eval_end(self, run_context: RunContext) -> None:
        for name, value in run_context.original_args().metrics.items():
            if np.asarray(value).dtype.kind in "biuf":
                self._record.add_value("scalar", f"eval/{name}", np.mean(value))
        self._record.record(self._step)
