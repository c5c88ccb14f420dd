"""Curves and pictures, in event files that TensorBoard opens."""

from __future__ import annotations

import os
import re
import secrets
import struct
import time
import warnings
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._ops.training.summaries import _unrecorded
from sporule.train._callbacks import Callback, RunContext, _loss_of


def _scalar(name: str, value: NDArray[Any]) -> Any:
    from tensorboardX import summary

    if value.size != 1:
        check.refuse("value", "one number for a scalar", f"the shape {value.shape}")
    return summary.scalar(name, value.astype(np.float64))


def _histogram(name: str, value: NDArray[Any]) -> Any:
    from tensorboardX import summary

    numbers = value.astype(np.float64)
    finite = numbers[np.isfinite(numbers)]
    if finite.size < value.size:
        left_out = f"{value.size - finite.size} of {value.size} values"
        warnings.warn(
            f"The histogram {name!r} leaves out {left_out}: NaN or infinite.", stacklevel=4
        )
    # TensorFlow's buckets, each a tenth wider than the last, and one more for what is beyond.
    edges = np.append(1e-12 * 1.1 ** np.arange(774), np.abs(finite).max(initial=1e21))
    bins = np.concatenate([-edges[::-1], [0], edges])
    made = summary.histogram(name, finite if finite.size else np.zeros(1), bins)
    if not finite.size:
        made.value[0].histo.num = 0
        made.value[0].histo.bucket[:] = [0] * len(made.value[0].histo.bucket)
    return made


def _image(name: str, value: NDArray[Any]) -> Any:
    from tensorboardX import summary

    if value.ndim != 4 or value.shape[1] not in (1, 3, 4) or not value.size:
        need = "a batch of images with 1, 3 or 4 channels, which come first"
        check.refuse("value", need, f"the shape {value.shape}")
    if value.dtype != np.uint8:
        levels = value.astype(np.float64)
        finite = levels[np.isfinite(levels)]
        low, high = finite.min(initial=0), finite.max(initial=1)
        high = max(high, 255) if low == 0 and high > 1 else high
        levels = np.nan_to_num(levels, nan=low, neginf=low, posinf=high)
        value = np.rint((levels - low) / (high - low) * 255).astype(np.uint8)
    return summary.image(name, value, dataformats="NCHW")


def _tensor(name: str, value: NDArray[Any]) -> Any:
    from tensorboardX.proto.summary_pb2 import Summary

    shape = {"dim": [{"size": size} for size in value.shape]}
    numbers = value.astype(np.float64).ravel()
    tensor = {"dtype": "DT_DOUBLE", "tensor_shape": shape, "double_val": numbers}
    return Summary(value=[{"tag": name, "tensor": tensor}])


_MAKERS = {"scalar": _scalar, "histogram": _histogram, "image": _image, "tensor": _tensor}


def _framed(**fields: Any) -> bytes:
    """An event, as a record of the file."""
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import masked_crc32c

    data = Event(wall_time=time.time(), **fields).SerializeToString()
    parts = struct.pack("<Q", len(data)), data
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)


class SummaryRecord:
    """Collects values through `add_value`, and writes them for a step through `record`.

    It keeps no thread, buffer or open file, so an exit, Ctrl-C or a fork costs no recorded event.
    """

    @check.arguments
    def __init__(
        self,
        log_dir: str | os.PathLike[str],
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        num_process: Any = 32,
        network: Any = None,
        max_file_size: int | None = None,
        raise_exception: Any = False,
        export_options: Any = None,
    ) -> None:
        name = f"{file_prefix}.out.tfevents.{int(time.time())}.{secrets.token_hex(4)}{file_suffix}"
        if Path(name).name != name:
            check.refuse(
                "file_prefix", "a name with no '/', as must 'file_suffix'", repr(file_prefix)
            )
        self._path, self._most_bytes = Path(log_dir).absolute() / name, max_file_size
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_bytes(_framed(file_version="brain.Event:2"))
        self._pending: list[Any] = []

    @check.arguments
    def add_value(
        self, plugin: Literal["scalar", "histogram", "image", "tensor"], name: str, value: Any
    ) -> None:
        """An image is a batch, (count, channels, height, width)."""
        self._pending.append(_MAKERS[plugin](name, np.asarray(value)))

    def record(self, step: int, train_network: Any = None) -> bool:
        """Write the values added since the last call, under this step's number, if they fit.

        The latest values of the summary ops, such as `ops.ScalarSummary`, are written too.
        """
        for kind, name in list(_unrecorded):
            self._pending.append(_MAKERS[kind](name, _unrecorded.pop((kind, name))))
        data, most = (
            b"".join(_framed(step=int(step), summary=x) for x in self._pending),
            self._most_bytes,
        )
        fits = most is None or most < 0 or self._path.stat().st_size + len(data) <= most
        if fits:
            with self._path.open("ab") as file:
                file.write(data)
        else:
            warnings.warn(
                f"{self._path} is at its 'max_file_size', so values are dropped.", stacklevel=2
            )
        self._pending.clear()
        return fits

    def flush(self) -> None:
        """Wait until the disk has all that was recorded. Other programs could already read it."""
        with self._path.open("ab") as file:
            os.fsync(file)

    def close(self) -> None:
        """Finish the file. Values that were added but not recorded are lost."""
        self._pending.clear()
        self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class SummaryCollector(Callback):
    """Writes the loss at the first step and every `collect_freq`, and each evaluation's metrics.

    `collect_specified_data` may turn those off through "collect_metric", and ask through
    "histogram_regular" for histograms of the Parameters whose names match.
    """

    @check.arguments
    def __init__(
        self,
        summary_dir: str | os.PathLike[str],
        collect_freq: check.Count = 10,
        num_process: Any = 32,
        collect_specified_data: dict[str, Any] | None = None,
        keep_default_action: bool = True,
        custom_lineage_data: Any = None,
        collect_tensor_freq: Any = None,
        max_file_size: int | None = None,
        export_options: Any = None,
    ) -> None:
        self._folder, self._period, self._step = summary_dir, collect_freq, 0
        self._most_bytes, wanted = max_file_size, collect_specified_data or {}
        self._has_metrics = wanted.get("collect_metric", keep_default_action)
        pattern = wanted.get("histogram_regular")
        self._pattern = None if pattern is None else re.compile(pattern)

    def __enter__(self) -> Self:
        self._record = SummaryRecord(self._folder, max_file_size=self._most_bytes)
        return self

    def __exit__(self, *error: Any) -> None:
        self._record.close()

    def on_train_step_end(self, run_context: RunContext) -> None:
        self._step = (state := run_context.original_args()).cur_step_num
        if self._step != 1 and self._step % self._period:
            return
        if self._has_metrics:
            self._record.add_value("scalar", "loss", _loss_of(state))
        if self._pattern is not None:
            for weight in (
                getattr(state.optimizer, "parameters", None)
                or state.train_network.trainable_params()
            ):
                if self._pattern.match(weight.name):
                    self._record.add_value("histogram", weight.name, weight)
        self._record.record(self._step)

    def on_eval_end(self, run_context: RunContext) -> None:
        for name, value in run_context.original_args().metrics.items():
            if self._has_metrics and np.asarray(value).dtype.kind in "biuf":
                self._record.add_value("scalar", f"eval/{name}", np.mean(value))
        self._record.record(self._step)
