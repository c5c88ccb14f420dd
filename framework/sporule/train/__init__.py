"""`Model`, its callbacks and metrics, checkpoints and export."""

from sporule._core import exports as _exports
from sporule.nn import _metrics
from sporule.parallel import ParallelMode
from sporule.train._callbacks import _InternalCallbackParam

_exports.gather(
    globals(), "callbacks checkpoints export loss_scales model saving summaries", _metrics
)
