# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""`Model`, its callbacks and metrics, checkpoints and export."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import os
import sporule._core.parameter
import sporule._jit.api
import sporule.nn._cell
import sporule.train._callbacks
import sporule.train._checkpoint_tools
import sporule.train._loss_scales
import sporule.train._model
import sporule.train._saving
import sporule.train._summaries
from sporule.nn import Accuracy as Accuracy
class BackupAndRestore(sporule.train._checkpoint_tools.BackupAndRestore):
    """Saves the state after every `save_freq` epochs, and starts from it if it exists."""
    def __init__(self, backup_dir: str | os.PathLike[Any], save_freq: SupportsIndex | Literal['epoch'] | str = 'epoch', delete_checkpoint: bool = True) -> None: ...
from sporule.nn import BleuScore as BleuScore
from sporule.train._callbacks import Callback as Callback
class CheckpointConfig(sporule.train._saving.CheckpointConfig):
    """Says when `ModelCheckpoint` saves, and which files it keeps.

    If both are set, `save_checkpoint_steps` overrides `save_checkpoint_seconds`, and
    `keep_checkpoint_max` overrides `keep_checkpoint_per_n_minutes`. `append_info` may list
    "epoch_num", "step_num" and a dict of other entries to save.
    """
    def __init__(self, save_checkpoint_steps: SupportsIndex | None = 1, save_checkpoint_seconds: SupportsIndex | None = 0, keep_checkpoint_max: SupportsIndex | None = 5, keep_checkpoint_per_n_minutes: SupportsIndex | None = 0, integrated_save: bool = True, async_save: bool | str = False, saved_network: sporule.nn._cell.Cell | None = None, append_info: Sequence[Literal['epoch_num', 'step_num'] | str | dict[Any, Any]] | None = None, enc_key: Any = None, enc_mode: str = 'AES-GCM', exception_save: bool = False, crc_check: bool = False, remove_redundancy: bool = False, format: Literal['ckpt', 'safetensors'] | str = 'ckpt') -> None: ...
from sporule.nn import ConfusionMatrix as ConfusionMatrix
from sporule.nn import ConfusionMatrixMetric as ConfusionMatrixMetric
from sporule.nn import CosineSimilarity as CosineSimilarity
class DatasetHelper(sporule.train._model.DatasetHelper):
    """Iterates over an epoch's inputs. In sink mode, a `sink_size` is an epoch's steps."""
    def __init__(self, dataset: Any, dataset_sink_mode: bool = True, sink_size: SupportsIndex = -1, epoch_num: SupportsIndex = 1) -> None: ...
from sporule.nn import Dice as Dice
class DynamicLossScaleManager(sporule.train._loss_scales.DynamicLossScaleManager):
    """A scale that falls at an overflow, and rises after `scale_window` steps with none."""
    def __init__(self, init_loss_scale: SupportsFloat = 16777216, scale_factor: SupportsFloat = 2, scale_window: SupportsIndex = 2000) -> None: ...
class EarlyStopping(sporule.train._callbacks.EarlyStopping):
    """Stops when "loss", "eval_loss" or a metric has not improved for `patience` epochs."""
    def __init__(self, monitor: str = 'eval_loss', min_delta: SupportsFloat = 0, patience: SupportsIndex = 0, verbose: bool = False, mode: Literal['auto', 'min', 'max'] | str = 'auto', baseline: SupportsFloat | None = None, restore_best_weights: bool = False) -> None: ...
from sporule.nn._metrics import F1 as F1
from sporule.nn import Fbeta as Fbeta
class FixedLossScaleManager(sporule.train._loss_scales.FixedLossScaleManager):
    """One scale. Without `drop_overflow_update`, the optimizer's `loss_scale` has to undo it."""
    def __init__(self, loss_scale: SupportsFloat = 128.0, drop_overflow_update: bool = True) -> None: ...
from sporule.nn import HausdorffDistance as HausdorffDistance
from sporule.train._callbacks import History as History
from sporule.train._callbacks import LambdaCallback as LambdaCallback
from sporule.train._callbacks import LearningRateScheduler as LearningRateScheduler
from sporule.nn._metrics import Loss as Loss
class LossMonitor(sporule.train._callbacks.LossMonitor):
    """Prints the loss every so many steps, and stops the run with an error if it is not finite."""
    def __init__(self, per_print_times: SupportsIndex = 1) -> None: ...
from sporule.train._loss_scales import LossScaleManager as LossScaleManager
from sporule.nn._metrics import MAE as MAE
from sporule.nn._metrics import MSE as MSE
from sporule.nn import MeanSurfaceDistance as MeanSurfaceDistance
from sporule.nn._metrics import Metric as Metric
class Model(sporule.train._model.Model):
    """Trains and evaluates a network, with its loss, its optimizer and its metrics.

    Each row of a dataset is one batch. If there is a `loss_fn`, a row is the network's input and
    then the label. Otherwise the network is given all the columns.

    Args:
        network: The Cell to train or to run.
        loss_fn: Computes the loss from the network's output and the label. If it is None, the
            network must return its own loss.
        optimizer: Updates the Parameters. If this and `loss_fn` are None, the network must be a
            whole training step, such as a `TrainOneStepCell`.
        metrics: A set of names such as "accuracy", or a dict from names to Metrics. `eval` needs
            them.
        eval_network: The Cell that `eval` runs. By default it is the network with `loss_fn`.
        eval_indexes: The positions of the loss, the predictions and the label among the outputs of
            `eval_network`. If it is None, each metric is given all the outputs.
        amp_level: The level of mixed precision, as `amp.auto_mixed_precision` describes.
        boost_level: It must be "O0".
        **kwargs: `cast_model_type`, `keep_batchnorm_fp32` or `loss_scale_manager`, which go to
            `amp.build_train_network`.
    """
    def __init__(self, network: Any, loss_fn: Any = None, optimizer: sporule.nn._cell.Cell | None = None, metrics: dict[Any, Any] | set[Any] | None = None, eval_network: Any = None, eval_indexes: Sequence[SupportsIndex] | Tensor | None = None, amp_level: Literal['O0', 'O1', 'O2', 'O3', 'auto'] | str = 'O0', boost_level: Literal['O0'] | str = 'O0', **kwargs: Any) -> None: ...
from sporule.train._saving import ModelCheckpoint as ModelCheckpoint
from sporule.nn import OcclusionSensitivity as OcclusionSensitivity
from sporule.parallel import ParallelMode as ParallelMode
from sporule.nn import Perplexity as Perplexity
from sporule.nn import Precision as Precision
from sporule.nn import ROC as ROC
from sporule.nn import Recall as Recall
class ReduceLROnPlateau(sporule.train._callbacks.ReduceLROnPlateau):
    """Lowers the learning rate when a value has not improved for `patience` epochs."""
    def __init__(self, monitor: str = 'eval_loss', factor: SupportsFloat = 0.1, patience: SupportsIndex = 10, verbose: bool = False, mode: Literal['auto', 'min', 'max'] | str = 'auto', min_delta: SupportsFloat = 0.0001, cooldown: SupportsIndex = 0, min_lr: SupportsFloat = 0) -> None: ...
from sporule.nn import RootMeanSquareDistance as RootMeanSquareDistance
from sporule.train._callbacks import RunContext as RunContext
class SummaryCollector(sporule.train._summaries.SummaryCollector):
    """Writes the loss at the first step and every `collect_freq`, and each evaluation's metrics.

    `collect_specified_data` may turn those off through "collect_metric", and ask through
    "histogram_regular" for histograms of the Parameters whose names match.
    """
    def __init__(self, summary_dir: str | os.PathLike[Any], collect_freq: SupportsIndex = 10, num_process: Any = 32, collect_specified_data: dict[Any, Any] | None = None, keep_default_action: bool = True, custom_lineage_data: Any = None, collect_tensor_freq: Any = None, max_file_size: SupportsIndex | None = None, export_options: Any = None) -> None: ...
class SummaryRecord(sporule.train._summaries.SummaryRecord):
    """Collects values through `add_value`, and writes them for a step through `record`.

    It keeps no thread, buffer or open file, so an exit, Ctrl-C or a fork costs no recorded event.
    """
    def __init__(self, log_dir: str | os.PathLike[Any], file_prefix: str = 'events', file_suffix: str = '_MS', num_process: Any = 32, network: Any = None, max_file_size: SupportsIndex | None = None, raise_exception: Any = False, export_options: Any = None) -> None: ...
class TimeMonitor(sporule.train._callbacks.TimeMonitor):
    """Prints the time of each epoch, and of its mean step. `data_time` adds the wait for data."""
    def __init__(self, data_size: SupportsIndex | None = None, data_time: bool = False) -> None: ...
from sporule.nn._metrics import Top1CategoricalAccuracy as Top1CategoricalAccuracy
from sporule.nn._metrics import Top5CategoricalAccuracy as Top5CategoricalAccuracy
from sporule.nn import TopKCategoricalAccuracy as TopKCategoricalAccuracy
from sporule.train._callbacks import _InternalCallbackParam as _InternalCallbackParam
from sporule.nn._score_metrics import auc as auc
def ckpt_to_safetensors(file_path: str | os.PathLike[Any], save_path: str | os.PathLike[Any] | None = None, name_map: dict[Any, Any] | None = None, file_name_regex: str | None = None, processes_num: SupportsIndex = 1) -> None:
    """Convert a ".ckpt" file, or those in a folder and in its "rank_N" folders.

    The results go to the folder `save_path`, or by default beside the originals.
    """
from sporule.train._model import connect_network_with_dataset as connect_network_with_dataset
def data_sink(fn: Callable[..., Any], dataset: Any, sink_size: SupportsIndex = 1, jit_config: sporule._jit.api.JitConfig | None = None, input_signature: Any = None) -> Callable[..., Any]:
    """A function that calls `fn` on the next `sink_size` batches, and gives the last result.

    The dataset starts again when it ends. With a `jit_config` or a signature, `fn` is compiled.
    """
def export(net: sporule.nn._cell.Cell | Callable[..., Any], *inputs: Any, file_name: str | os.PathLike[Any], file_format: str, input_names: Sequence[str] | None = None, output_names: Sequence[str] | None = None, dynamic_axes: dict[Any, Any] | None = None, processor: str | None = None) -> None:
    """Write a network and its Parameters as "MINDIR", "ONNX" or "NATIVE". The inputs are examples.

    An axis is dynamic where an input has None in its shape, or where `dynamic_axes` lists it under
    the input's name. If that lists no input, `net.set_inputs` counts. A dict of axes names them.
    A MindIR file keeps the network's mode, and the others compute what it does out of training.
    "NATIVE" is an object file for C programs, for this machine's processor or the one named.
    """
from sporule.nn._metric_names import get_metric_fn as get_metric_fn
from sporule.train._graph_files import load as load
def load_checkpoint(ckpt_file_name: str | os.PathLike[Any], net: sporule.nn._cell.Cell | None = None, strict_load: bool = False, filter_prefix: str | Sequence[str] | None = None, dec_key: Any = None, dec_mode: str = 'AES-GCM', specify_prefix: str | Sequence[str] | None = None, choice_func: Callable[..., Any] | None = None, crc_check: bool = False, remove_redundancy: bool = False, format: Literal['ckpt', 'safetensors'] | str = 'ckpt') -> dict[str, Any]:
    """A file's Parameters and texts by name, which are also loaded into `net` if it is given.

    A name that ends in ".safetensors" says the format, and one that ends in ".json" is the index
    of several such shards. A CRC is checked wherever there is one.
    """
def load_checkpoint_async(ckpt_file_name: str | os.PathLike[Any], net: sporule.nn._cell.Cell | None = None, strict_load: bool = False, filter_prefix: str | Sequence[str] | None = None, dec_key: Any = None, dec_mode: str = 'AES-GCM', specify_prefix: str | Sequence[str] | None = None, choice_func: Callable[..., Any] | None = None) -> sporule.train._checkpoint_tools._Loading:
    """`load_checkpoint` on a thread. `net` changes only when you ask for the `result()`."""
from sporule.train._checkpoints import load_param_into_net as load_param_into_net
def merge_sliced_parameter(sliced_parameters: Sequence[sporule._core.parameter.Parameter], strategy: Any = None) -> sporule._core.parameter.Parameter:
    """One Parameter from its slices along the first axis."""
from sporule.nn._metric_names import names as names
from sporule.nn._metrics import rearrange_inputs as rearrange_inputs
def safetensors_to_ckpt(file_path: str | os.PathLike[Any], save_path: str | os.PathLike[Any] | None = None, name_map: dict[Any, Any] | None = None, file_name_regex: str | None = None, processes_num: SupportsIndex = 1) -> None:
    """The reverse of `ckpt_to_safetensors`."""
def save_checkpoint(save_obj: Any, ckpt_file_name: str | os.PathLike[Any], integrated_save: bool = True, async_save: bool | str = False, append_dict: dict[Any, Any] | None = None, enc_key: Any = None, enc_mode: str = 'AES-GCM', choice_func: Callable[..., Any] | None = None, crc_check: bool = False, format: Literal['ckpt', 'safetensors'] | str = 'ckpt') -> None:
    """Save a Cell's Parameters, a dict of tensors, or a list of Parameters or of dicts with a
    "name" and its "data". An older file stays until the new one is whole.

    With `async_save`, this returns once the values are copied, and a thread writes the file.
    """
from sporule import amp as amp
from sporule import train as _callback_
callback = _callback_
from sporule import train as _loss_scale_manager_
loss_scale_manager = _loss_scale_manager_
from sporule import train as _metrics_
metrics = _metrics_
from sporule import train as _model_
model = _model_
from sporule import train as _serialization_
serialization = _serialization_
from sporule import train as _summary_
summary = _summary_
from sporule import train as _train_thor_
train_thor = _train_thor_
