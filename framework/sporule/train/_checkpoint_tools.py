"""Converting checkpoints, loading one in the background, and resuming from a backup."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.check import Count
from sporule._core.parameter import Parameter
from sporule.nn._cell import Cell
from sporule.train._callbacks import Callback, RunContext
from sporule.train._checkpoints import (
    _Format,
    _Path,
    _Prefixes,
    load_checkpoint,
    load_param_into_net,
    save_checkpoint,
)


def _convert(
    source: _Format, target: _Format, path: _Path, folder: _Path | None,
    names: dict[str, str] | None, pattern: str | None, workers: int,
) -> None:  # fmt: skip
    root = Path(path)
    if root.is_dir():
        found = sorted([*root.glob(f"*.{source}"), *root.glob(f"rank_*/*.{source}")])
    else:
        found, root = [root] if root.suffix == f".{source}" else [], root.parent
    if not (files := [x for x in found if x.is_file() and re.search(pattern or "", x.name)]):
        need = f"a '.{source}' file or a folder of them, with a name that matches"
        check.refuse("file_path", need, repr(str(path)))

    def convert(file: Path) -> None:
        entries = load_checkpoint(file).items()
        renamed = [{"name": (names or {}).get(name, name), "data": x} for name, x in entries]
        place = Path(folder or root) / file.relative_to(root).with_suffix(f".{target}")
        save_checkpoint(renamed, place, format=target)

    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(convert, files))


@check.arguments
def ckpt_to_safetensors(
    file_path: _Path,
    save_path: _Path | None = None,
    name_map: dict[str, str] | None = None,
    file_name_regex: str | None = None,
    processes_num: Count = 1,
) -> None:
    """Convert a ".ckpt" file, or those in a folder and in its "rank_N" folders.

    The results go to the folder `save_path`, or by default beside the originals.
    """
    _convert("ckpt", "safetensors", file_path, save_path, name_map, file_name_regex, processes_num)


@check.arguments
def safetensors_to_ckpt(
    file_path: _Path,
    save_path: _Path | None = None,
    name_map: dict[str, str] | None = None,
    file_name_regex: str | None = None,
    processes_num: Count = 1,
) -> None:
    """The reverse of `ckpt_to_safetensors`."""
    _convert("safetensors", "ckpt", file_path, save_path, name_map, file_name_regex, processes_num)


class _Loading:
    def __init__(self, read: Callable[[], dict[str, Any]], net: Cell | None, strict: bool) -> None:
        thread = ThreadPoolExecutor(1, "sporule-load")
        self._entries, self._net, self._strict = thread.submit(read), net, strict
        thread.shutdown(wait=False)

    def result(self) -> dict[str, Any]:
        """Wait for the file's entries, and load them into the network."""
        entries = self._entries.result()
        if self._net is not None:
            load_param_into_net(self._net, entries, self._strict)
            self._net = None
        return entries


@check.arguments
def load_checkpoint_async(
    ckpt_file_name: _Path,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: _Prefixes = None,
    dec_key: Any = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: _Prefixes = None,
    choice_func: Callable[[str], bool] | None = None,
) -> _Loading:
    """`load_checkpoint` on a thread. `net` changes only when you ask for the `result()`."""
    options = filter_prefix, dec_key, dec_mode, specify_prefix, choice_func
    path = Path(ckpt_file_name).absolute()
    return _Loading(lambda: load_checkpoint(path, None, False, *options), net, strict_load)


@check.arguments
def merge_sliced_parameter(
    sliced_parameters: Sequence[Parameter], strategy: None = None
) -> Parameter:
    """One Parameter from its slices along the first axis."""
    if len(names := {x.name for x in sliced_parameters}) != 1:
        check.refuse("sliced_parameters", "slices with one name", sorted(names))
    whole, first = np.concatenate([x.asnumpy() for x in sliced_parameters]), sliced_parameters[0]
    return Parameter(whole, first.name, first.requires_grad)


class BackupAndRestore(Callback):
    """Saves the state after every `save_freq` epochs, and starts from it if it exists."""

    @check.arguments
    def __init__(
        self,
        backup_dir: _Path,
        save_freq: Count | Literal["epoch"] = "epoch",
        delete_checkpoint: bool = True,
    ) -> None:
        self._path, self._deletes = Path(backup_dir).absolute() / "backup.ckpt", delete_checkpoint
        self._period = 1 if isinstance(save_freq, str) else save_freq

    def on_train_begin(self, run_context: RunContext) -> None:
        if self._path.exists():
            load_checkpoint(self._path, run_context.original_args().train_network)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        if (state := run_context.original_args()).cur_epoch_num % self._period == 0:
            save_checkpoint(state.train_network, self._path)

    def on_train_end(self, run_context: RunContext) -> None:
        if self._deletes:
            self._path.unlink(missing_ok=True)
