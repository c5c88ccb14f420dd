"""Sporule: a graph-compiling deep-learning framework with MindSpore's API."""

from sporule import (
    _old_pickles,
    _paths,
    _private_names,
    amp,
    common,
    communication,
    context,
    dataset,
    log,
    nn,
    numpy,
    ops,
    parallel,
    runtime,
    train,
    utils,
)
from sporule._core import exports as _exports
from sporule._explain import explain
from sporule._quantization import quantize
from sporule._transforms.derivatives import jacfwd, jacrev, jvp, vjp
from sporule._transforms.gradients import get_grad, grad, value_and_grad
from sporule._transforms.vmap import vmap
from sporule.common import *
from sporule.context import *
from sporule.parallel import set_algo_parameters
from sporule.profiler import Profiler
from sporule.train._amp import build_train_network
from sporule.train._callbacks import (
    Callback,
    EarlyStopping,
    History,
    LambdaCallback,
    LearningRateScheduler,
    LossMonitor,
    ReduceLROnPlateau,
    RunContext,
    TimeMonitor,
)
from sporule.train._checkpoint_tools import (
    BackupAndRestore,
    ckpt_to_safetensors,
    load_checkpoint_async,
    safetensors_to_ckpt,
)
from sporule.train._checkpoints import load_checkpoint, load_param_into_net, save_checkpoint
from sporule.train._export import export
from sporule.train._graph_files import load
from sporule.train._loss_scales import DynamicLossScaleManager, FixedLossScaleManager
from sporule.train._model import DatasetHelper, Model, connect_network_with_dataset
from sporule.train._saving import CheckpointConfig, ModelCheckpoint
from sporule.train._sinking import data_sink
from sporule.train._summaries import SummaryCollector, SummaryRecord
from sporule_runtime.counters import stats

__version__ = "0.1.0"
__getattr__ = _exports.on_demand(__name__, "experimental", "mindrecord", "mint")

_paths.install()
_private_names.install()
_old_pickles.install()
