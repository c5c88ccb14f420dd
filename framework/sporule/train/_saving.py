"""The callback that saves checkpoints as training goes."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Index
from sporule.nn._cell import Cell
from sporule.train import _background
from sporule.train._callbacks import Callback, RunContext, _step_in_epoch
from sporule.train._checkpoints import _Format, _named, _refuse_encryption, _save


class CheckpointConfig:
    """Says when `ModelCheckpoint` saves, and which files it keeps.

    If both are set, `save_checkpoint_steps` overrides `save_checkpoint_seconds`, and
    `keep_checkpoint_max` overrides `keep_checkpoint_per_n_minutes`. `append_info` may list
    "epoch_num", "step_num" and a dict of other entries to save.
    """

    @check.arguments
    def __init__(
        self,
        save_checkpoint_steps: Index | None = 1,
        save_checkpoint_seconds: Index | None = 0,
        keep_checkpoint_max: Index | None = 5,
        keep_checkpoint_per_n_minutes: Index | None = 0,
        integrated_save: bool = True,
        async_save: bool | str = False,
        saved_network: Cell | None = None,
        append_info: tuple[Literal["epoch_num", "step_num"] | dict[str, Any], ...] | None = None,
        enc_key: Any = None,
        enc_mode: str = "AES-GCM",
        exception_save: bool = False,
        crc_check: bool = False,
        remove_redundancy: bool = False,
        format: _Format = "ckpt",
    ) -> None:
        _refuse_encryption("enc_key", enc_key)
        self.save_checkpoint_steps = save_checkpoint_steps
        self.save_checkpoint_seconds = None if save_checkpoint_steps else save_checkpoint_seconds
        self.keep_checkpoint_max = keep_checkpoint_max or (
            0 if keep_checkpoint_per_n_minutes else 1
        )
        self.keep_checkpoint_per_n_minutes = (
            None if keep_checkpoint_max else keep_checkpoint_per_n_minutes
        )
        self.saved_network, self.exception_save = saved_network, exception_save
        self.crc_check, self.format, self.async_save = crc_check, format, async_save
        self.append_dict: dict[str, Any] = {}
        for item in append_info or ():
            self.append_dict |= item if isinstance(item, dict) else {item: 0}


class ModelCheckpoint(Callback):
    """Saves `{prefix}-{epoch}_{step}.ckpt`, and once more at the end.

    If the folder has files with this prefix, it gets a number, so that they stay. The prefix and
    the folder may be functions of the run's state.
    """

    @check.arguments
    def __init__(
        self,
        prefix: str | Callable[..., Any] = "CKP",
        directory: str | os.PathLike[str] | Callable[..., Any] | None = None,
        config: CheckpointConfig | None = None,
    ) -> None:
        if isinstance(prefix, str) and "/" in prefix:
            check.refuse("prefix", "a name with no '/'", repr(prefix))
        self._directory = directory if callable(directory) else Path(directory or ".").absolute()
        if isinstance(self._directory, Path):
            # Now, rather than at the first save, which may be hours away.
            self._directory.mkdir(parents=True, exist_ok=True)
            if not os.access(self._directory, os.W_OK | os.X_OK):
                check.refuse("directory", "writable", repr(str(self._directory)), PermissionError)
        self._prefix, self._config = prefix, config or CheckpointConfig()
        self._saved: list[tuple[Path, float]] = []
        self._last_step, self._last_time = 0, time.time()
        self._state: Any = None
        self.latest_ckpt_file_name = ""

    def _path(self, state: Any, suffix: str = "") -> Path:
        folder = Path(self._directory(state) if callable(self._directory) else self._directory)
        if callable(self._prefix):
            return folder / f"{self._prefix(state)}{suffix}.{self._config.format}"
        if not self.latest_ckpt_file_name:
            pattern = re.escape(self._prefix) + rf"(?:_(\d+))?-\d+_\d+\w*\.{self._config.format}"
            found = (re.fullmatch(pattern, x.name) for x in folder.glob("*"))
            taken = [int(match[1] or 0) for match in found if match]
            self._prefix += f"_{max(taken) + 1}" if taken else ""
        place = f"{state.cur_epoch_num}_{_step_in_epoch(state)}"
        return folder / f"{self._prefix}-{place}{suffix}.{self._config.format}"

    def _write(self, state: Any, path: Path, replaced: Sequence[Path] = ()) -> None:
        config, extras = self._config, dict(self._config.append_dict)
        for name, count in (("epoch_num", state.cur_epoch_num), ("step_num", state.cur_step_num)):
            if name in extras:
                extras[name] += count
        network = state.train_network if config.saved_network is None else config.saved_network
        named = [*_named(network), *extras.items()]
        _save(named, path, config.format, config.crc_check, bool(config.async_save), replaced)
        self.latest_ckpt_file_name = state.latest_ckpt_file = str(path)

    def _save(self, state: Any) -> None:
        path = self._path(state)
        older, config = [x for x in self._saved if x[0] != path], self._config
        if config.keep_checkpoint_max:
            stale = older[: max(len(older) + 1 - config.keep_checkpoint_max, 0)]
        else:
            since = time.time() - 60 * (config.keep_checkpoint_per_n_minutes or 0)
            stale = [item for item in older if item[1] > since][1:]
        self._write(state, path, [old for old, _ in stale])
        self._last_step, self._last_time = state.cur_step_num, time.time()
        self._saved = [*(item for item in older if item not in stale), (path, self._last_time)]

    def begin(self, run_context: RunContext) -> None:
        self._state = run_context.original_args()
        self._last_step = self._state.get("cur_step_num", 0)

    def step_end(self, run_context: RunContext) -> None:
        state, config = run_context.original_args(), self._config
        steps, seconds = config.save_checkpoint_steps, config.save_checkpoint_seconds
        if (steps and state.cur_step_num >= self._last_step + steps) or (
            seconds and time.time() >= self._last_time + seconds
        ):
            self._save(state)

    def end(self, run_context: RunContext) -> None:
        if (state := run_context.original_args()).cur_step_num != self._last_step:
            self._save(state)
        _background.finish()

    def __exit__(self, *error: Any) -> None:
        if error[0] is not None and self._config.exception_save and self._state is not None:
            self._write(self._state, self._path(self._state, "_breakpoint"))
        _background.finish()
