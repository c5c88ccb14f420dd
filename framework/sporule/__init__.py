"""Sporule: a graph-compiling deep-learning framework with MindSpore's API."""

# The checks that every other module uses need the Tensor first.
from sporule import common

# isort: split
from sporule import (
    _exports,
    _paths,
    amp,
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
)
from sporule._explain import explain
from sporule.amp import build_train_network
from sporule.common import *
from sporule.context import *
from sporule.ops._gradients import get_grad, grad, value_and_grad
from sporule.ops._transforms import jacfwd, jacrev, jvp, vjp, vmap
from sporule.parallel import set_algo_parameters
from sporule.profiler import Profiler
from sporule.train._callbacks import Callback, LossMonitor, TimeMonitor
from sporule.train._checkpoints import load_checkpoint, load_param_into_net, save_checkpoint
from sporule.train._export import export
from sporule.train._loss_scales import DynamicLossScaleManager, FixedLossScaleManager
from sporule.train._model import DatasetHelper, Model, connect_network_with_dataset
from sporule.train._saving import CheckpointConfig, ModelCheckpoint
from sporule.train._summaries import SummaryCollector, SummaryRecord
from sporule_runtime.counters import stats

__version__ = "0.1.0"
__getattr__ = _exports.absent(__name__)

_paths.install()
