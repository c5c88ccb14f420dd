"""Pipelines that read, transform and batch samples, beside the training that uses them."""

from sporule._core import exports as _exports
from sporule.dataset import audio, config, text, transforms, vision

_exports.gather(globals(), "annotated files mindrecord pipeline samplers sources tables")
