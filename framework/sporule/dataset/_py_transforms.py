"""MindSpore 1's `py_transforms`, where they differ from the others."""

import functools

from sporule.dataset import vision
from sporule.dataset.vision import *  # noqa: F403

Normalize = functools.partial(vision.Normalize, is_hwc=False)  # type: ignore[assignment, misc]
Decode = functools.partial(vision.Decode, to_pil=True)  # type: ignore[assignment, misc]
