"""Sporule: a graph-compiling deep-learning framework with MindSpore's API."""

from sporule import _paths, common, context, nn, ops
from sporule.common import *
from sporule.context import GRAPH_MODE, PYNATIVE_MODE, get_context, set_context
from sporule.ops._gradients import get_grad, grad, value_and_grad
from sporule.ops._transforms import jacfwd, jacrev, jvp, vjp, vmap
from sporule.profiler import Profiler
from sporule_runtime.counters import stats

__version__ = "0.1.0"

_paths.install()
