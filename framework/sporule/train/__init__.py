"""`Model`, its callbacks and metrics, checkpoints and export."""

from sporule._core import exports as _exports
from sporule.nn import _image_metrics, _metric_names, _metrics, _score_metrics
from sporule.parallel import ParallelMode
from sporule.train import _graph_files
from sporule.train._callbacks import _InternalCallbackParam

_exports.gather(
    globals(),
    "callbacks checkpoint_tools checkpoints export loss_scales model saving sinking summaries",
    _graph_files,
    _image_metrics,
    _metric_names,
    _metrics,
    _score_metrics,
)
